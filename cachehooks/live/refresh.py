"""Works out a session's outlook and stores it."""

from __future__ import annotations

import contextlib

from cachehooks.cache.clock import OWN_RULES
from cachehooks.live import messages
from cachehooks.live.notes import SessionNotes
from cachehooks.live.outlook import inputs_of
from cachehooks.live.shapes import Limits, Outlook, Phase, Scheduled, as_limits
from cachehooks.live.situation import Situation
from cachehooks.live.start import read_start
from cachehooks.policy.planner import NO_END, watch
from cachehooks.system import files
from cachehooks.system.client_settings import settings_files
from cachehooks.system.versions import supports
from cachehooks.text import money, tokens
from cachehooks.transcript.calls import TTL_5M, last_turn

IGNORED_ALERTS_BEFORE_SILENCE = 2
ACTION_STARTS_WITHIN_SECONDS = 10


def refresh(notes: SessionNotes, transcript: str, now: float) -> tuple[Situation, Outlook]:
    # Stamped before reading, so that a change in between leaves the outlook stale and not wrong.
    inputs, stamp = inputs_of(notes, transcript), files.stamp(transcript)
    project = read_start(notes).project
    client_files = {path: files.stamp(path) for path in settings_files(project)} if project else {}
    situation = Situation(notes, transcript, now, whole_turn=True)
    clock = situation.clock
    starts = {start for start, _ in clock.timeline(situation.lead)}
    lifetime = f"{clock.gap}-{clock.renewals}"
    outlook = Outlook(
        inputs=inputs,
        client_files=client_files,
        stamp=stamp,
        read_to=situation.tail.size if situation.transcript == transcript else 0,
        gap=clock.gap,
        lifetime=lifetime,
        ttl=clock.ttl,
        lead=situation.lead,
        expires_at=clock.expires_at,
        awaits_tool=clock.awaits_tool,
        awaits_reply=clock.awaits_reply,
        complaint=situation.loaded.complaint,
        forecast=("will miss" if clock.will_miss else "may miss")
        if (clock.breakers or clock.doubt) and clock.expires_at
        else "",
        has_own_rules=clock.why_unknown == OWN_RULES,
        figures=_figures(situation),
        phases=[_phase(situation, start) for start in sorted(starts | {min(clock.surely_cold_at, NO_END)})],
        action=_scheduled(situation, lifetime),
        watch=_watch(situation),
    )
    with contextlib.suppress(OSError):
        files.write_object(notes.outlook_path, outlook)
    return situation, outlook


def _scheduled(situation: Situation, lifetime: str) -> Scheduled | None:
    if not (action := situation.next_action):
        return None
    alert_from = action.at + ACTION_STARTS_WITHIN_SECONDS if action.kind in ("ping", "compact") else 0
    key = f"{action.kind}-{lifetime}"
    return Scheduled(
        kind=action.kind, policy=action.policy, at=action.at, until=action.until, key=key, alert_from=alert_from
    )


def _watch(situation: Situation) -> Limits | None:
    """Only the bridge reads this, and under some hosts it loads after SessionStart."""
    pause = situation.pause
    client = pause.client._replace(edits=supports(pause.client.version, "history edits"))
    return as_limits(watch(pause._replace(client=client), situation.settings))


def _phase(situation: Situation, start: float) -> Phase:
    clock, guard = situation.clock, situation.settings.guard
    state = clock.state_by_time(start, situation.lead)
    phase = Phase(start=start, state=state, line="", hold="", alert="", suggest="")
    if start >= clock.surely_cold_at:
        if guard.mode != "off" and not situation.is_muted:
            holds, expired = situation.stakes.reaches(guard), state == "cold"
            if holds or situation.is_worth_a_word:
                phase["line"] = messages.cold_line(situation, expired)
            if holds and guard.mode == "hold":
                phase["hold"] = messages.hold(situation, expired)
    elif state == "expiring" and _alerts(situation):
        phase["alert"] = messages.alert(situation)
        phase["suggest"] = "/compact" if messages.suggests_compact(situation) else ""
    return phase


def _alerts(situation: Situation) -> bool:
    clock = situation.clock
    tired = clock.ttl == TTL_5M and situation.notes.facts.ignored_alerts.count() >= IGNORED_ALERTS_BEFORE_SILENCE
    return situation.is_worth_a_word and not tired and not clock.awaits_reply


def _figures(situation: Situation) -> list[str]:
    """The status line's stake, and the last turn's read against write."""
    stakes, calls = situation.stakes, situation.tail.calls
    if not calls:
        return []
    turn = last_turn(calls)
    traffic = f"read {tokens(sum(call.read for call in turn))}, wrote {tokens(sum(call.write for call in turn))}"
    if not stakes.priced:
        return [messages.size(stakes), traffic]
    return [f"{money(stakes.stake)} at stake", traffic] if stakes.stake >= 0.01 else [traffic]
