"""What has changed since the last call that the next request will show: a model, a setting, a command, a resume."""

from __future__ import annotations

from cachehooks.cache.clock import Clock
from cachehooks.cache.misses import expired, lost_tokens
from cachehooks.fingerprint import denials
from cachehooks.live import switches
from cachehooks.live.notes import SessionNotes
from cachehooks.live.shapes import Switches
from cachehooks.live.start import Start
from cachehooks.pricing.models import can_stop_thinking, canonical_model, surely_differ
from cachehooks.system.versions import supports
from cachehooks.transcript.calls import Call
from cachehooks.transcript.tail import calls_since
from cachehooks.transcript.thread import Thread

# Built-in commands that can change the tools, the parameters or the account, and do not say whether they did.
UNSETTLING_COMMANDS = ("advisor", "cd", "chrome", "fast", "ide", "login", "logout", "mcp", "plugin", "reload-plugins")
REBUILT_AT_RESUME = "this client rebuilds its prompt at a resume, and can miss for that alone"


def with_changes(clock: Clock, call: Call, since: Thread, notes: SessionNotes, start: Start) -> Clock:
    is_resume = start.forecast.after_call == call.id
    if is_resume:
        clock = clock.after_change(start.forecast.breakers, start.forecast.sure)
        clock = clock._replace(next_model=start.forecast.model or clock.next_model)
        if start.version and not supports(start.version, "prompt replay"):
            clock = clock._replace(doubt=REBUILT_AT_RESUME)
    if start.project:
        current = switches.current_switches(notes, start, call)
        clock = _with_settings(clock, call, current, since, start, is_resume)
    clock = _with_model(clock._replace(broken_by_resume=is_resume and clock.will_miss), call, notes)
    if "effort" in since.commands and not (switches.takes_changes_in_messages(call) or start.effort_is_pinned):
        if not since.chosen_effort or since.chosen_effort != call.effort:
            clock = clock.after_change(
                [switches.EFFORT], is_sure=bool(since.chosen_effort and call.effort) and not is_resume
            )
    doubts = [f"/{name}" for name in since.commands if name in UNSETTLING_COMMANDS]
    if "model" in since.commands and not supports(start.version, "model switch event"):
        doubts.append("model")
    return clock.after_change(doubts, is_sure=False)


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


def _with_settings(clock: Clock, call: Call, current: Switches, since: Thread, start: Start, is_resume: bool) -> Clock:
    in_messages = switches.takes_changes_in_messages(call)
    for name in switches.changed(current):
        if name == switches.EFFORT:
            effort = current["seen"].get(name)
            counts = not (in_messages or effort == call.effort or start.effort_is_pinned)
            is_sure = is_resume and bool(effort and call.effort)
        elif name == switches.THINKING:  # an open client takes it from /config, and not from the file
            counts = not in_messages and (is_resume or "config" in since.commands)
            is_sure = is_resume and can_stop_thinking(call.model)
        else:
            counts = is_resume or not in_messages
            is_core = name.removeprefix(denials.PREFIX) in denials.NEVER_DEFERRED_TOOLS
            is_sure = is_core and (not switches.replays_tools(call) or (is_resume and name in current["seen"]))
        if counts:
            clock = clock.after_change([name], is_sure and name not in current["deferred"])
    return clock.after_change(current["deferred"], is_sure=False) if is_resume else clock


def may_return_to_an_entry(clock: Clock, transcript: str, now: float) -> bool:
    """A change can lead back to a prefix that an earlier call left in the cache."""
    calls = calls_since(transcript, now - clock.ttl - 120)
    if clock.breakers == ("model",):
        return any(not surely_differ(clock.model, call.model) for call in calls[1:] or calls)
    return any(lost_tokens(*pair) and not expired(*pair) for pair in zip(calls, calls[1:]))
