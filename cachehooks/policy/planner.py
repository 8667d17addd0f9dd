"""Decides the next action in a pause. The timer and the replay both ask here, and have no rule of their own."""

from __future__ import annotations

from collections.abc import Callable

from cachehooks.policy import clearing
from cachehooks.policy.pause import Action, Pause
from cachehooks.settings.schema import Settings
from cachehooks.transcript.calls import TTL_1H, TTL_5M

SHORTEST_LEAD_SECONDS = 15
TRAVEL_SECONDS = 2  # a request sent closer to the deadline might arrive after it
NO_END = 1e12


def _idle_limit(ttl: int, settings: Settings) -> float:
    """How long after a renewal to ping or compact."""
    return max(1, ttl - max(settings.warn.lead(ttl), SHORTEST_LEAD_SECONDS))


def _last_warm_stretch(pause: Pause, settings: Settings) -> tuple[float, float]:
    clock = pause.clock
    return clock.renewed_at + _idle_limit(clock.ttl, settings), clock.renewed_at + clock.ttl - TRAVEL_SECONDS


def _cold_for_good(pause: Pause) -> float:
    """A switch in an open session is undone in a moment, and clearing cannot be."""
    return pause.clock.surely_cold_at if pause.clock.broken_by_resume else pause.clock.surely_expired_at


def ping_budget(pause: Pause, settings: Settings) -> int:
    """The most pings in this gap: those that fit in the time allowed, and together cost less than the stake."""
    call, stakes = pause.clock.call, pause.stakes
    if not call or pause.keep_until == 0:
        return 0
    seconds = (pause.keep_until or 0) - call.started
    if seconds <= 0 and settings.keep_warm.enabled and stakes.reaches(settings.warn):
        seconds = settings.keep_warm.max_minutes * 60
    if seconds <= 0 or not stakes.ping:
        return 0
    return int(min(stakes.stake / stakes.ping, seconds / _idle_limit(stakes.ttl, settings)))


def _keep_warm(pause: Pause, settings: Settings, now: float) -> Action | None:
    if pause.clock.breakers or pause.clock.pings >= ping_budget(pause, settings):
        return None
    return Action("ping", *_last_warm_stretch(pause, settings), pause.stakes.ping)


def _compact_before_expiry(pause: Pause, settings: Settings, now: float) -> Action | None:
    policy, stakes = settings.compact_before_expiry, pause.stakes
    if not policy.enabled or pause.clock.breakers or not (stakes.ttl == TTL_1H or policy.on_5m):
        return None
    if stakes.context < policy.min_tokens or not stakes.compaction_pays or pause.client.will_compact(stakes):
        return None
    return Action("compact", *_last_warm_stretch(pause, settings), stakes.summary(warm=True))


def _trim_when_cold(pause: Pause, settings: Settings, now: float) -> Action | None:
    if not (settings.trim.mode == "auto" and pause.client.trims and pause.stakes.reaches(settings.warn)):
        return None
    if _cold_for_good(pause) > pause.ends_by:
        return None
    cleared = clearing.to_trim(pause.items(), settings.trim)
    return Action("trim", _cold_for_good(pause), NO_END, 0, cleared) if cleared else None


def _bounded_history(pause: Pause, settings: Settings, now: float) -> Action | None:
    bounds, stakes, cold_at = settings.bounded_history, pause.stakes, _cold_for_good(pause)
    if not (bounds.enabled and pause.client.trims and stakes.context > bounds.high_tokens):
        return None
    if not (cleared := clearing.to_evict(pause.items(), stakes, bounds)):
        return None
    usd = clearing.cost_of_break(cleared, stakes)
    if now < cold_at and stakes.rates.cost(read=clearing.freed_by(cleared)) * bounds.horizon_calls > usd:
        return Action("evict", now, cold_at, usd, cleared)
    return Action("evict", cold_at, NO_END, 0, cleared)


Rule = Callable[[Pause, Settings, float], "Action | None"]
# Of two actions at the same time, the one whose rule comes first is taken.
RULES: tuple[Rule, ...] = (_keep_warm, _compact_before_expiry, _trim_when_cold, _bounded_history)
MID_TURN_RULES: tuple[Rule, ...] = (_keep_warm,)


def next_action(pause: Pause, settings: Settings, now: float) -> Action | None:
    clock, soonest = pause.clock, None
    if not pause.client.acts or clock.expires_at is None or clock.awaits_reply:
        return None
    for rule in MID_TURN_RULES if clock.awaits_tool else RULES:
        action = rule(pause, settings, now)
        if (
            action
            and action.kind not in pause.failed
            and max(action.at, now) < action.until
            and action.at <= pause.ends_by
        ):
            if soonest is None or max(action.at, now) < soonest.at:
                soonest = action if action.at >= now else action._replace(at=now)
    return soonest


def calm_limits(settings: Settings) -> tuple[float, float]:
    """No rule acts in a gap shorter than the first of these, unless the context is larger than the second."""
    bounds = settings.bounded_history
    return min(_idle_limit(ttl, settings) for ttl in (TTL_5M, TTL_1H)), bounds.high_tokens if bounds.enabled else NO_END
