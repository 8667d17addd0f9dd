"""What a miss is, and what it cost."""

from __future__ import annotations

from msgspec import Struct

from cachehooks.pricing.rates import Rates
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import SMALLEST_LOSS, TTL_1H, Call

SMALLEST_LOST_SHARE = 0.05
SMALLEST_CACHED_CONTEXT = 5_000  # the API caches no less than 4,096 tokens on some models
LARGE_CONTEXT, FREED_SHARE = 100_000, 0.1


class Explanation(Struct, array_like=True, gc=False):
    cause: str
    case: str  # a key of remedies.CASES: the kind of evidence, which decides the remedy
    evidence: str
    name: str = ""  # the command, tool, model or input that the remedy names


class Miss(Struct, array_like=True, gc=False):
    call_id: str
    lost: int
    why: Explanation
    gap: float = 0  # since the request before
    after_rewrite: bool = False  # a prune soon after the whole context was written anyway

    @property
    def cause(self) -> str:
        return self.why.cause


def is_loss(lost: int, cached: int) -> bool:
    return lost >= SMALLEST_LOSS and lost > SMALLEST_LOST_SHARE * cached


def is_rebuild(previous: Call, call: Call) -> bool:
    """The first call after a compaction, if its size bears that out. A small context can grow by one."""
    if not call.marks & marks.COMPACTED:
        return False
    is_smaller = call.first_context < (1 - FREED_SHARE) * previous.context
    return is_smaller or previous.context < LARGE_CONTEXT or bool(call.marks & marks.TRIMMED)


def lost_tokens(previous: Call, call: Call) -> int:
    """The cached tokens that the call did not read; 0 unless that makes it a miss."""
    if call.first_read >= previous.cached:  # as nearly all do
        return 0
    cached = min(previous.cached, call.first_context)
    lost = cached - call.first_read
    return lost if is_loss(lost, cached) and not is_rebuild(previous, call) else 0


def uncached_tokens(previous: Call, call: Call) -> int:
    """What the call sent again, and could not read because the call before had never cached it."""
    repeated = min(previous.context, call.first_context)
    uncached = repeated - max(previous.cached, call.first_read)
    if repeated < SMALLEST_CACHED_CONTEXT or not is_loss(uncached, repeated) or call.marks & marks.COMPACTED:
        return 0
    return 0 if previous.model != call.model or expired(previous, call) else uncached


def extra_cost(lost: int, call: Call, rates: Rates) -> float:
    written = min(lost, call.write)
    written_1h = written * call.write_1h / call.write if written else 0
    return rates.cost(lost - written, written, written_1h) - rates.cost(read=lost)


def expired(previous: Call, call: Call) -> bool:
    return previous.started > 0 and call.started - previous.started > (previous.ttl or TTL_1H)


def shrinkage(previous: Call, call: Call) -> int:
    """By how much the context shrank, if by enough to be a prune."""
    shrunk = previous.context - call.first_context
    return shrunk if shrunk >= SMALLEST_LOSS else 0
