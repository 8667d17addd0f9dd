"""When a compaction is due: carrying the history has cost a multiple of what compacting would."""

from __future__ import annotations

from collections.abc import Callable

from cachehooks.cache.stakes import Stakes
from cachehooks.policy.burden import Burden, no_burden

SMALLEST_SHRINKAGE = 1.5  # of the context against what would be left; it keeps compactions apart at any price
SUGGESTED_FROM_TOKENS, SUGGESTED_FROM_FACTOR = 200_000, 3


def smallest_context(burden: Burden) -> int:
    return int(SMALLEST_SHRINKAGE * burden.floor)


def is_large_enough(stakes: Stakes) -> bool:
    """Known without reading the history."""
    return stakes.context >= smallest_context(no_burden(stakes.prefix))


def full_price(stakes: Stakes, burden: Burden) -> float:
    """The pass, the summary, and the write of what is left and read again."""
    return stakes.summary(warm=True) + stakes.tiers.at(burden.floor).write_cost(burden.floor, stakes.ttl)


def tokens_to_go(stakes: Stakes, burden: Burden, factor: float) -> float:
    """How much more must be carried before it is due."""
    token = stakes.rates.cost(read=1)
    return factor * full_price(stakes, burden) / token - burden.tokens if token else float("inf")


def is_due(stakes: Stakes, burden: Burden, factor: float) -> bool:
    return stakes.context >= smallest_context(burden) and tokens_to_go(stakes, burden, factor) <= 0


def is_worth_suggesting(stakes: Stakes, burden: Callable[[], Burden]) -> bool:
    """To someone who has not asked for compactions."""
    return stakes.context >= SUGGESTED_FROM_TOKENS and is_due(stakes, burden(), SUGGESTED_FROM_FACTOR)


def saving_per_call(stakes: Stakes, burden: Burden) -> float:
    return stakes.rates.cost(read=stakes.context) - stakes.tiers.at(burden.floor).cost(read=burden.floor)
