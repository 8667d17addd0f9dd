"""What has changed since the last call that the next request will show: a model, a setting, a command, a resume."""

from __future__ import annotations

from cachehooks.cache.clock import Clock
from cachehooks.cache.misses import expired, lost_tokens
from cachehooks.fingerprint import denials
from cachehooks.live import switches
from cachehooks.live.notes import SessionNotes
from cachehooks.live.start import Start
from cachehooks.pricing.models import can_stop_thinking, canonical_model, surely_differ
from cachehooks.system.versions import supports
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call
from cachehooks.transcript.tail import calls_since

# Built-in commands that can change the tools, the parameters or the account, and do not say whether they did.
UNSETTLING_COMMANDS = ("advisor", "cd", "chrome", "fast", "ide", "login", "logout", "mcp", "plugin", "reload-plugins")


def with_changes(clock: Clock, call: Call, commands: tuple[str, ...], notes: SessionNotes, start: Start) -> Clock:
    if (forecast := start.forecast).after_call == call.id:
        clock = clock.after_change(forecast.breakers, forecast.sure)
        clock = clock._replace(next_model=forecast.model or clock.next_model, broken_by_resume=forecast.sure)
    clock = _with_model(clock, call, notes)
    doubts = [f"/{name}" for name in commands if name in UNSETTLING_COMMANDS]
    if "model" in commands and not supports(start.version, "model switch event"):
        doubts.append("model")
    if start.project:
        clock = _with_settings(clock, call, commands, notes, start)
    if "effort" in commands and not call.marks & marks.EFFORT_PER_MESSAGE:
        doubts.append(switches.EFFORT)
    return clock.after_change(doubts, is_sure=False) if doubts else clock


def _with_model(clock: Clock, call: Call, notes: SessionNotes) -> Clock:
    switch = notes.facts.model.read()
    is_since = switch["gap"] == clock.gap or (call.started < switch["at"] and surely_differ(switch["new"], call.model))
    if not is_since:
        return clock
    others = tuple(name for name in clock.breakers if name != "model")
    clock = clock._replace(breakers=others, will_miss=clock.will_miss and others == clock.breakers, next_model="")
    if surely_differ(switch["new"], call.model):
        return clock._replace(next_model=switch["new"]).after_change(["model"], is_sure=True)
    if canonical_model(switch["new"]) != canonical_model(call.model) and switch["new"] != switch["old"]:
        return clock._replace(next_model=switch["new"]).after_change(["model"], is_sure=False)  # a gateway's alias
    is_another_window = switch["new"] != switch["old"] and not surely_differ(switch["new"], switch["old"])
    return clock.after_change(["model"], is_sure=False) if is_another_window else clock


def _with_settings(clock: Clock, call: Call, commands: tuple[str, ...], notes: SessionNotes, start: Start) -> Clock:
    current, is_resume = switches.current_switches(notes, start, call), start.forecast.after_call == call.id
    for name in switches.changed(current):
        if name == switches.EFFORT:
            effort = current["seen"].get(name)
            if call.marks & marks.EFFORT_PER_MESSAGE or effort == call.effort or start.effort_is_pinned:
                continue
            is_sure = bool(effort and call.effort) and ("effort" in commands or is_resume)
        elif name == switches.THINKING:
            is_sure = is_resume and can_stop_thinking(call.model)
        elif switches.takes_changes_in_messages(call) and not is_resume:
            continue
        else:
            is_core = name.removeprefix(denials.PREFIX) in denials.NEVER_DEFERRED_TOOLS
            is_removal = name in current["seen"] and name not in current["deferred"]
            is_sure = is_core and (is_removal or not switches.takes_changes_in_messages(call))
        clock = clock.after_change([name], is_sure)
        clock = clock._replace(broken_by_resume=clock.broken_by_resume or (is_sure and is_resume))
    return clock.after_change(current["deferred"], is_sure=False) if is_resume else clock


def may_return_to_an_entry(clock: Clock, transcript: str, now: float) -> bool:
    """A change can lead back to a prefix that an earlier call left in the cache."""
    calls = calls_since(transcript, now - clock.ttl - 120)
    if clock.breakers == ("model",):
        return any(not surely_differ(clock.model, call.model) for call in calls[1:] or calls)
    return any(lost_tokens(*pair) and not expired(*pair) for pair in zip(calls, calls[1:]))
