"""What carrying a history has cost since its last compaction, in tokens read."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from cachehooks.cache.clock import COMPACTED_TOKENS
from cachehooks.cache.stakes import REREAD_TOKENS
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call


class Burden(NamedTuple):
    floor: int  # the context that a compaction would leave, with the files that are then read again
    tokens: int = 0  # what the calls have sent beyond that

    def after(self, contexts: Iterable[int], removed: int = 0) -> Burden:
        base = self.floor + removed
        return Burden(self.floor, self.tokens + sum([context - base for context in contexts if context > base]))


def no_burden(prefix: int, after_summary: int = 0) -> Burden:
    """A summary that left more than expected raises the floor, so that it is not repeated for nothing."""
    return Burden(max(prefix + COMPACTED_TOKENS + REREAD_TOKENS, after_summary))


def is_after_summary(call: Call) -> bool:
    return call.marks & (marks.COMPACTED | marks.TRIMMED) == marks.COMPACTED


def burden_after(burden: Burden, calls: list[Call], prefix: int) -> Burden:
    start = max((number for number, call in enumerate(calls) if call.marks & marks.COMPACTED), default=None)
    if start is not None:
        calls = calls[start:]
        burden = no_burden(prefix, calls[0].context if is_after_summary(calls[0]) else 0)
    return burden.after(call.context for call in calls)
