"""What a 200k window would have done to one transcript, in tokens, so that it can be priced later."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container

from msgspec import Struct

from cachehooks.cache.stakes import REREAD_TOKENS, size_after_compaction
from cachehooks.pricing.book import RateKey, rate_key
from cachehooks.system.client_settings import COMPACTS_BELOW_WINDOW, SMALL_WINDOW_TOKENS
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import TTL_5M, Call


class Compaction(Struct, array_like=True, gc=False):
    key: RateKey  # of the call that it comes before
    ttl: int
    is_warm: bool
    context: int
    left: int  # with the files that are read again


class WindowEffect(Struct, array_like=True, gc=False):
    compactions: list[Compaction] = []
    spared_reads: dict[RateKey, int] = {}
    spared_writes: dict[tuple[RateKey, int], int] = {}  # also by TTL


def window_effect(calls: list[Call], missed: Container[str], prefix: int) -> WindowEffect:
    """On the thread of the first call."""
    limit, thread = SMALL_WINDOW_TOKENS - COMPACTS_BELOW_WINDOW, calls[0].thread
    effect, removed, size = WindowEffect([], defaultdict(int), defaultdict(int)), 0, 0
    for call in calls:
        if call.thread != thread:
            continue
        if call.context < size:
            removed, size = max(0, removed - (size - call.context)), call.context
        if call.marks & marks.COMPACTED:
            removed = 0
        is_warm = call.id not in missed
        if size - removed > limit:
            left = size_after_compaction(size - removed, prefix) + REREAD_TOKENS
            effect.compactions.append(Compaction(rate_key(call), call.ttl or TTL_5M, is_warm, size - removed, left))
            removed = size - left
        if removed and is_warm:
            effect.spared_reads[rate_key(call)] += removed
        elif removed:
            effect.spared_writes[rate_key(call), call.ttl] += removed
        size = call.context
    return effect
