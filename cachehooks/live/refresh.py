"""Works out a session's outlook and stores it."""

from __future__ import annotations

import contextlib
from typing import Any

from cachehooks.live import actions, messages
from cachehooks.live.notes import SessionState
from cachehooks.live.outlook import dependencies
from cachehooks.live.situation import Situation
from cachehooks.system import files
from cachehooks.text import money, tokens
from cachehooks.transcript.calls import TTL_5M, last_turn

IGNORED_ALERTS_BEFORE_SILENCE = 2


def refresh(state: SessionState, transcript: str) -> tuple[Situation, dict[str, Any]]:
    # Stamped before reading, so that a change in between leaves the outlook stale and not wrong.
    stamps = {"depends_on": dependencies(state, transcript), "stamp": files.stamp(transcript)}
    situation = Situation(state, transcript, whole_turn=True)
    outlook = stamps | build(situation)
    if situation.transcript != transcript:
        outlook["read_to"] = 0
    with contextlib.suppress(OSError):
        files.write_object(state.outlook_path, outlook)
    return situation, outlook


def build(situation: Situation) -> dict[str, Any]:
    clock, rescue = situation.clock, actions.before_expiry(situation)
    timeline = clock.timeline(situation.lead)
    starts = sorted({start for start, _ in timeline} | ({clock.surely_cold_at} if clock.expires_at else set()))
    return {
        "read_to": situation.tail.size,
        "gap": clock.gap,
        "ttl": clock.ttl,
        "lead": situation.lead,
        "expires_at": clock.expires_at,
        "awaits_tool": clock.awaits_tool,
        "awaits_reply": clock.awaits_reply,
        "complaint": situation.loaded.complaint,
        "will_miss": situation.forecast.sure,
        "figures": _figures(situation),
        "phases": [_phase(situation, start, rescued=bool(rescue)) for start in starts],
        "actions": rescue + actions.trims(situation),
    }


def _phase(situation: Situation, start: float, rescued: bool) -> dict[str, Any]:
    clock, guard = situation.clock, situation.settings.guard
    state = clock.state(start, situation.lead)
    phase: dict[str, Any] = {"start": start, "state": state}
    if start >= situation.cold_from:
        if guard.mode != "off" and not situation.is_muted:
            holds, expired = situation.stakes.reaches(guard), state == "cold"
            if holds or situation.is_worth_a_word:
                phase["line"] = messages.cold_line(situation, expired)
            if holds and guard.mode == "hold":
                phase["hold"] = messages.hold(situation, expired)
    elif state == "expiring" and not rescued and _alerts(situation):
        phase["alert"] = messages.alert(situation)
        phase["suggest"] = "/compact" if messages.suggests_compact(situation) else ""
    return phase


def _alerts(situation: Situation) -> bool:
    clock = situation.clock
    tired = clock.ttl == TTL_5M and situation.state.facts.count("ignored-") >= IGNORED_ALERTS_BEFORE_SILENCE
    # A recap may renew the cache too, but it comes minutes into the very gaps that need the alert.
    renewed = clock.awaits_reply or (situation.pings and clock.maybe_warm_until > (clock.expires_at or 0))
    return situation.is_worth_a_word and not tired and not renewed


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
