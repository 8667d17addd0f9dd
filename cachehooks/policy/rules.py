"""When to trim, compact or ping. Live sessions and the what-if replay both decide here."""

from __future__ import annotations

from collections.abc import Sequence

from cachehooks.cache.stakes import Stakes
from cachehooks.settings.schema import Settings
from cachehooks.system.versions import supports
from cachehooks.transcript.calls import TTL_1H

PLACEHOLDER_TOKENS = 70
SMALLEST_CLEARED_RESULT = 200
CLIENT_COMPACTS_FROM_TOKENS = 200_000
CLIENT_COMPACTS_BEFORE_EXPIRY = 360  # idle minute 54
LATEST_ACTION_SECONDS = 15  # before expiry; a request sent later might arrive too late


def freed_by(size: int) -> int:
    return size - PLACEHOLDER_TOKENS if size >= SMALLEST_CLEARED_RESULT else 0


def results_to_trim(sizes: Sequence[int], settings: Settings) -> int:
    """How many of the oldest tool results to clear so that the newest `keep_tokens` stay."""
    kept, count = 0, len(sizes)
    while count and kept + sizes[count - 1] <= settings.trim.keep_tokens:
        count -= 1
        kept += sizes[count]
    return count


def results_to_evict(sizes: Sequence[int], stakes: Stakes, cold: bool, settings: Settings) -> int:
    """How many of the oldest tool results bounded history clears now."""
    bounds = settings.bounded_history
    if stakes.context <= bounds.high_tokens:
        return 0
    freed = count = 0
    while count < len(sizes) - bounds.keep_results and stakes.context - freed > bounds.low_tokens:
        freed += freed_by(sizes[count])
        count += 1
    rewritten = max(0, stakes.context - freed - stakes.prefix)
    pays = stakes.rates.cost(read=freed) * bounds.horizon_calls > stakes.rates.miss_cost(rewritten, stakes.ttl)
    return count if freed and (cold or pays) else 0


def client_compacts(stakes: Stakes, version: str) -> bool:
    large = stakes.context >= CLIENT_COMPACTS_FROM_TOKENS
    return large and stakes.ttl == TTL_1H and supports(version, "idle compaction")


def should_compact(stakes: Stakes, left_to_client: bool, settings: Settings) -> bool:
    policy = settings.compact_before_expiry
    on_tier = stakes.ttl == TTL_1H or policy.on_5m
    return on_tier and not left_to_client and stakes.context >= policy.min_tokens and stakes.compaction_pays


def action_delay(ttl: int, settings: Settings) -> float:
    """The idle time after which to ping or compact."""
    return max(1, ttl - max(settings.warn.lead(ttl), LATEST_ACTION_SECONDS))


def ping_budget(stakes: Stakes, seconds: float, settings: Settings) -> int:
    """The most pings in one gap: those that fit in `seconds`, and together cost less than the stake."""
    affordable = int(stakes.stake / stakes.ping) if stakes.ping else 0
    return max(0, min(affordable, int(seconds / action_delay(stakes.ttl, settings))))
