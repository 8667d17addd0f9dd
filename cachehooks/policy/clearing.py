"""Which tool results to clear. Each rule takes the results in the context, oldest first."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from cachehooks.cache.stakes import Stakes
from cachehooks.settings.schema import BoundedHistory, Trim
from cachehooks.transcript.session import Item

PLACEHOLDER_TOKENS = 90
SMALLEST_CLEARED_RESULT = 250


def freed_by(results: Iterable[Item]) -> int:
    return sum([result.tokens - PLACEHOLDER_TOKENS for result in results])


def _worth_clearing(results: Sequence[Item]) -> list[Item]:
    return [result for result in results if result.clearable and result.tokens >= SMALLEST_CLEARED_RESULT]


def to_trim(results: Sequence[Item], trim: Trim) -> list[Item]:
    """All but the newest `keep_tokens`."""
    kept, count = 0, len(results)
    while count and kept + results[count - 1].tokens <= trim.keep_tokens:
        count -= 1
        kept += results[count].tokens
    return _worth_clearing(results[:count])


def to_evict(results: Sequence[Item], stakes: Stakes, bounds: BoundedHistory) -> list[Item]:
    """The oldest, until the context is down to `low_tokens`."""
    chosen, context = [], stakes.context
    for result in _worth_clearing(results[: max(0, len(results) - bounds.keep_results)]):
        if context <= bounds.low_tokens:
            break
        chosen.append(result)
        context -= result.tokens - PLACEHOLDER_TOKENS
    return chosen


def cost_of_break(results: Iterable[Item], stakes: Stakes) -> float:
    """On a warm cache, all that is left after the prefix has to be written again."""
    left = stakes.context - freed_by(results)
    return stakes.tiers.at(left).miss_cost(max(0, left - stakes.prefix), stakes.ttl)
