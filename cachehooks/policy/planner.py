"""Decides the next action in a pause. The timer and the replay both ask here, and have no rule of their own."""

from __future__ import annotations

from collections.abc import Callable

from cachehooks.cache.stakes import Stakes
from cachehooks.policy import clearing, due
from cachehooks.policy.burden import no_burden
from cachehooks.policy.pause import CLIENT_COMPACTS_BEFORE_EXPIRY, Action, Pause, Watch
from cachehooks.settings.schema import Settings
from cachehooks.transcript.calls import TTL_1H, TTL_5M

SHORTEST_LEAD_SECONDS = 15
TRAVEL_SECONDS = 2  # a request sent closer to the deadline might arrive after it
CLIENTS_GRACE_SECONDS = 60  # how long its idle compaction is waited for
MOST_UNWATCHED_CALLS, UNWATCHED_GROWTH, LOOK_AGAIN_TOKENS = 25, 1.5, 20_000
SMALLEST_MID_TURN_TOKENS = 80_000  # the client's smallest window, which starts such an action, is met from 67k
NO_END = 1e12
# The client ends a turn as "thrashing" if it has to compact again and again within three calls.
AFTER_A_COMPACTION = Watch(5, int(NO_END))


def idle_limit(ttl: int, settings: Settings) -> float:
    """How long after a renewal to ping or compact."""
    return max(1, ttl - max(settings.warn.lead(ttl), SHORTEST_LEAD_SECONDS))


def _last_warm_stretch(pause: Pause, settings: Settings) -> tuple[float, float]:
    clock = pause.clock
    return clock.renewed_at + idle_limit(clock.ttl, settings), clock.renewed_at + clock.ttl - TRAVEL_SECONDS


def _cold_for_good(pause: Pause) -> float:
    """A switch in an open session is undone in a moment, and clearing cannot be."""
    return pause.clock.surely_cold_at if pause.clock.broken_by_resume else pause.clock.surely_expired_at


def ping_budget(pause: Pause, settings: Settings) -> int:
    """The most pings in this gap: those that fit in the time allowed, and together cost less than they protect."""
    call, stakes, policy = pause.clock.call, pause.stakes, settings.keep_warm
    if not call or pause.keep_until == 0 or not (pause.keep_until or policy.enabled) or not stakes.ping:
        return 0
    if policy.enabled and pause.awaits_background:  # it will come back, and nobody is there to compact first
        return int(stakes.rates.miss_cost(stakes.context, stakes.ttl) / stakes.ping)
    seconds = (pause.keep_until or 0) - call.started
    if seconds <= 0 and policy.enabled and stakes.reaches(settings.warn):
        seconds = policy.max_minutes * 60
    return int(max(0, min(stakes.stake / stakes.ping, seconds / idle_limit(stakes.ttl, settings))))


def _keep_warm(pause: Pause, settings: Settings, now: float) -> Action | None:
    if pause.clock.breakers or pause.clock.pings >= ping_budget(pause, settings):
        return None
    return Action("ping", "keep_warm", *_last_warm_stretch(pause, settings), pause.stakes.ping)


def _may_be_due(pause: Pause, settings: Settings) -> bool:
    is_on = settings.compact_when_due.enabled and pause.client.edits
    return is_on and not pause.clock.breakers and due.is_large_enough(pause.stakes)


def _compact_when_due(pause: Pause, settings: Settings, now: float) -> Action | None:
    policy, clock, stakes = settings.compact_when_due, pause.clock, pause.stakes
    if not (clock.call and _may_be_due(pause, settings) and due.is_due(stakes, pause.burden(), policy.pause_factor)):
        return None
    latest, until = _last_warm_stretch(pause, settings)
    at = min(clock.call.at + policy.pause_seconds, latest)
    return Action("compact", "compact_when_due", at, until, stakes.summary(warm=True))


def _compact_when_overdue(pause: Pause, settings: Settings, now: float) -> Action | None:
    stakes, factor = pause.stakes, settings.compact_when_due.mid_turn_factor
    if not (_may_be_due(pause, settings) and due.is_due(stakes, pause.burden(), factor)):
        return None
    return Action("compact", "compact_when_due", now, NO_END, stakes.summary(warm=True))


def _compact_before_expiry(pause: Pause, settings: Settings, now: float) -> Action | None:
    policy, stakes = settings.compact_before_expiry, pause.stakes
    if not policy.enabled or pause.clock.breakers or not (stakes.ttl == TTL_1H or policy.on_5m):
        return None
    if stakes.context < policy.min_tokens or not stakes.compaction_pays:
        return None
    at, until = _last_warm_stretch(pause, settings)
    if pause.client.will_compact(stakes):  # that goes first, and does not always come
        at = max(at, (pause.clock.expires_at or 0) - CLIENT_COMPACTS_BEFORE_EXPIRY + CLIENTS_GRACE_SECONDS)
    return Action("compact", "compact_before_expiry", at, until, stakes.summary(warm=True))


def _trim_when_cold(pause: Pause, settings: Settings, now: float) -> Action | None:
    if not (settings.trim.mode == "auto" and pause.client.edits and pause.stakes.reaches(settings.warn)):
        return None
    if _cold_for_good(pause) > pause.ends_by:
        return None
    cleared = clearing.to_trim(pause.items(), settings.trim)
    return Action("trim", "trim_when_cold", _cold_for_good(pause), NO_END, 0, cleared) if cleared else None


def _bounded_history(pause: Pause, settings: Settings, now: float) -> Action | None:
    bounds, stakes = settings.bounded_history, pause.stakes
    if not (bounds.enabled and pause.client.edits and stakes.context > bounds.high_tokens):
        return None
    if not (cleared := clearing.to_evict(pause.items(), stakes, bounds)):
        return None
    usd, cold_at = clearing.cost_of_break(cleared, stakes), _cold_for_good(pause)
    if now < cold_at and stakes.rates.cost(read=clearing.freed_by(cleared)) * bounds.horizon_calls > usd:
        return Action("evict", "bounded_history", now, cold_at, usd, cleared)
    return Action("evict", "bounded_history", cold_at, NO_END, 0, cleared)


Rule = Callable[[Pause, Settings, float], "Action | None"]
# Of two actions at the same time, the one whose rule comes first is taken.
RULES: tuple[Rule, ...] = (_keep_warm, _compact_when_due, _compact_before_expiry, _trim_when_cold, _bounded_history)
WHILE_A_TOOL_RUNS: tuple[Rule, ...] = (_keep_warm,)
BEFORE_THE_TURN_GOES_ON: tuple[Rule, ...] = (_compact_when_overdue, _bounded_history)


def _soonest(rules: tuple[Rule, ...], pause: Pause, settings: Settings, now: float) -> Action | None:
    soonest = None
    for rule in rules if pause.client.acts and pause.clock.expires_at is not None else ():
        action = rule(pause, settings, now)
        if not action or action.kind in pause.failed or action.at > pause.ends_by:
            continue
        at = max(action.at, now)
        if at < action.until and (soonest is None or at < soonest.at):
            soonest = action._replace(at=at)
    return soonest


def next_action(pause: Pause, settings: Settings, now: float) -> Action | None:
    """While the session is idle, or waits on a tool."""
    if pause.clock.awaits_reply:
        return None
    return _soonest(WHILE_A_TOOL_RUNS if pause.clock.awaits_tool else RULES, pause, settings, now)


def mid_turn_action(pause: Pause, settings: Settings, now: float) -> Action | None:
    """When the tools have answered, and the next request is about to go."""
    if pause.stakes.context < SMALLEST_MID_TURN_TOKENS:
        return None
    return _soonest(BEFORE_THE_TURN_GOES_ON, pause._replace(ends_by=now), settings, now)


def acts_in_mid_turn(settings: Settings) -> bool:
    return settings.compact_when_due.enabled or settings.bounded_history.enabled


def long_watch(context: int) -> Watch:
    if context < SMALLEST_MID_TURN_TOKENS:
        return Watch(MOST_UNWATCHED_CALLS, SMALLEST_MID_TURN_TOKENS)
    return Watch(MOST_UNWATCHED_CALLS, int(context * UNWATCHED_GROWTH))


def watch(pause: Pause, settings: Settings) -> Watch | None:
    """When to ask `mid_turn_action` next, so that no process is started for each tool call. None is never."""
    stakes, bounds = pause.stakes, settings.bounded_history
    if not (pause.client.edits and acts_in_mid_turn(settings)):
        return None
    calls, context = longest = long_watch(stakes.context)
    if stakes.context < SMALLEST_MID_TURN_TOKENS:
        return longest
    if bounds.enabled:
        is_below = stakes.context <= bounds.high_tokens
        context = min(context, bounds.high_tokens + 1 if is_below else stakes.context + LOOK_AGAIN_TOKENS)
    if settings.compact_when_due.enabled:
        burden = pause.burden()
        if stakes.context < (smallest := due.smallest_context(burden)):
            return Watch(calls, min(context, smallest))
        to_go = due.tokens_to_go(stakes, burden, settings.compact_when_due.mid_turn_factor)
        calls = int(max(1, min(calls, to_go / (context - burden.floor))))
    return Watch(calls, context)


def calm_seconds(settings: Settings) -> float:
    """In mid-turn, `next_action` has nothing for a shorter gap."""
    return min(idle_limit(ttl, settings) for ttl in (TTL_5M, TTL_1H))


def smallest_contexts(stakes: Stakes, settings: Settings) -> dict[str, float]:
    """By policy: below this size it never acts by itself. It spares the replay most of its questions."""
    token, least = stakes.tiers.usual.miss_cost(1, TTL_1H), settings.warn.min_usd
    at_stake = min(stakes.prefix + least / token, stakes.tiers.long_above) if token > 0 and least else 0
    return {
        "compact_when_due": due.smallest_context(no_burden(stakes.prefix)),
        "compact_before_expiry": settings.compact_before_expiry.min_tokens,
        "bounded_history": settings.bounded_history.high_tokens,
        "trim_when_cold": at_stake,
        "keep_warm": at_stake,
    }
