"""Schedules the opt-in actions, which only a client with the hooks module can carry out."""

from __future__ import annotations

from typing import Any

from cachehooks.live.situation import Situation
from cachehooks.policy import rules as policies

NEVER = 1e12
Action = dict[str, Any]


def _action(situation: Situation, do: str, start: float, end: float = NEVER, count: int = 0) -> Action:
    return {"do": do, "start": start, "end": end, "key": f"{do}-{count}-{situation.clock.gap}"}


def pings_allowed(situation: Situation) -> int:
    settings, call, asked = situation.settings, situation.clock.call, situation.state.facts.read("keep")
    if not call or asked.get("until") == 0:
        return 0
    seconds = asked.get("until", 0) - call.started
    if seconds <= 0 and settings.keep_warm.enabled and situation.stakes.reaches(settings.warn):
        seconds = settings.keep_warm.max_minutes * 60
    return policies.ping_budget(situation.stakes, seconds, settings)


def before_expiry(situation: Situation) -> list[Action]:
    """The next ping, or else the compaction."""
    clock, settings = situation.clock, situation.settings
    if not (situation.start.bridged and clock.call and clock.expires_at) or clock.awaits_reply:
        return []
    if situation.forecast.breakers:
        return []
    touched, sent = situation.pings.get("at") or clock.call.started, situation.pings.get("count", 0)
    start, end = touched + policies.action_delay(clock.ttl, settings), touched + clock.ttl - 2
    if sent < pings_allowed(situation):
        return [_action(situation, "ping", start, end, sent)]
    may_compact = settings.compact_before_expiry.enabled and not clock.awaits_tool
    if may_compact and policies.should_compact(situation.stakes, situation.client_compacts, settings):
        return [_action(situation, "compact", start, min(end, clock.expires_at))]
    return []


def trims(situation: Situation) -> list[Action]:
    clock, settings = situation.clock, situation.settings
    if not situation.can_trim or clock.expires_at is None:
        return []
    actions = []
    if situation.trims_by_itself:
        actions.append(_action(situation, "trim", situation.cold_from))
    if settings.bounded_history.enabled and situation.stakes.context > settings.bounded_history.high_tokens:
        actions.append(_action(situation, "evict", situation.cold_from, count=1))
        if not (clock.awaits_reply or clock.awaits_tool):
            actions.append(_action(situation, "evict", 0, situation.cold_from))
    return actions
