"""Which items to clear. Each rule takes the tool results and the thinking in the context, oldest first."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from cachehooks.cache.stakes import Stakes
from cachehooks.settings.schema import BoundedHistory, Trim
from cachehooks.transcript.session import THINKING, TOOL_RESULT, Item

PLACEHOLDER_TOKENS = 90
SMALLEST_CLEARED_RESULT = 250


def freed_by(items: Iterable[Item]) -> int:
    return sum([item.tokens - PLACEHOLDER_TOKENS * (item.kind == TOOL_RESULT) for item in items])


def _worth_clearing(results: Sequence[Item]) -> list[Item]:
    return [result for result in results if result.clearable and result.tokens >= SMALLEST_CLEARED_RESULT]


def _with_later_thinking(results: list[Item], items: Sequence[Item]) -> list[Item]:
    """Thinking is bound to all that came before it, and the API refuses it after an edit."""
    if not results:
        return []
    first = next(index for index, item in enumerate(items) if item is results[0])
    return results + [item for item in items[first:] if item.kind == THINKING and item.clearable]


def to_trim(items: Sequence[Item], trim: Trim) -> list[Item]:
    """All results but the newest `keep_tokens`."""
    results = [item for item in items if item.kind == TOOL_RESULT]
    kept, count = 0, len(results)
    while count and kept + results[count - 1].tokens <= trim.keep_tokens:
        count -= 1
        kept += results[count].tokens
    return _with_later_thinking(_worth_clearing(results[:count]), items)


def to_evict(items: Sequence[Item], stakes: Stakes, bounds: BoundedHistory) -> list[Item]:
    """The oldest results, until the context is down to `low_tokens`."""
    results, chosen, context = [item for item in items if item.kind == TOOL_RESULT], [], stakes.context
    for result in _worth_clearing(results[: max(0, len(results) - bounds.keep_results)]):
        if context <= bounds.low_tokens:
            break
        chosen.append(result)
        context -= result.tokens - PLACEHOLDER_TOKENS
    return _with_later_thinking(chosen, items)


def cost_of_break(cleared: Iterable[Item], stakes: Stakes) -> float:
    """On a warm cache, all that is left after the prefix has to be written again."""
    left = stakes.context - freed_by(cleared)
    return stakes.tiers.at(left).miss_cost(max(0, left - stakes.prefix), stakes.ttl)
