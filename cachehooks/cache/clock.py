"""Until when a session's cache is warm, and how much is in it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import TTL_1H, Call
from cachehooks.transcript.tail import Tail

LARGEST_PREFIX = 90_000  # a pasted file or a fork can make the first context far larger than the prefix
TYPICAL_PREFIX = 30_000
COMPACTED_TOKENS = 12_000  # what a compaction leaves besides the prefix
CLOCK_SKEW_SECONDS = 60
NO_TIME = "the last request has no usable time"


def surely_cold_after(ttl: int) -> int:
    """Hits are seen for up to this long past a deadline."""
    return 120 if ttl == TTL_1H else 60


def prefix_size(first: Call | None) -> int:
    return min(first.context, LARGEST_PREFIX) if first else TYPICAL_PREFIX


class Clock(NamedTuple):
    call: Call | None = None  # the last of the main thread
    context: int | None = None
    prefix: int = TYPICAL_PREFIX
    ttl: int = 0
    expires_at: float | None = None
    maybe_warm_until: float = 0  # a request that left no call may have renewed the cache until then
    why_unknown: str = ""
    compacted: bool = False
    awaits_reply: bool = False
    awaits_tool: bool = False
    pings: int = 0
    breakers: Sequence[str] = ()  # inputs that changed since the call, and may make the next request miss
    will_miss: bool = False

    @property
    def gap(self) -> str:
        """Names the stretch of time since the last call."""
        return (self.call.id if self.call else "") + ("-compacted" if self.compacted else "")

    @property
    def renewed_at(self) -> float:
        return (self.expires_at or 0) - self.ttl

    @property
    def surely_cold_at(self) -> float:
        """From when the next request is sure to rewrite the context."""
        if self.will_miss and self.expires_at:
            return 0
        return max(self.expires_at or float("inf"), self.maybe_warm_until) + surely_cold_after(self.ttl)

    def timeline(self, lead: float) -> list[tuple[float, str]]:
        """Each state with the time it begins."""
        if self.expires_at is None:
            return [(0, "unknown")]
        doubt = [(self.expires_at, "unknown")] if self.maybe_warm_until > self.expires_at else []
        cold_at = max(self.expires_at, self.maybe_warm_until)
        return [(0, "warm"), (max(0, self.expires_at - lead), "expiring"), *doubt, (cold_at, "cold")]

    def state(self, now: float, lead: float = 0) -> str:
        return [state for begins, state in self.timeline(lead) if begins <= now][-1]

    def unknown(self, why: str) -> Clock:
        return self._replace(expires_at=None, why_unknown=why)

    def after_compaction(self, kept_tokens: int = 0) -> Clock:
        context = min(self.prefix + (kept_tokens or COMPACTED_TOKENS), self.context or 0)
        return self._replace(context=context, compacted=True).unknown("just compacted; the next request caches anew")

    def after_pings(self, count: int, last_at: float) -> Clock:
        """A read renews an entry for its whole TTL."""
        return self._replace(expires_at=self.expires_at and max(self.expires_at, last_at + self.ttl), pings=count)


def clock_after(call: Call, prefix: int, ttl: int, context: int, awaits_tool: bool = False) -> Clock:
    clock = Clock(call, context, prefix, ttl, call.started + ttl, awaits_tool=awaits_tool)
    if not call.cached:
        return clock.unknown("the last request cached nothing")
    if not ttl:
        return clock.unknown("the transcript does not show the TTL")
    return clock if call.started else clock.unknown(NO_TIME)


def read_clock(tail: Tail, now: float) -> Clock:
    if not tail.calls:
        return Clock(why_unknown="the transcript has no reply yet")
    call, since = tail.calls[-1], tail.since
    clock = clock_after(call, prefix_size(tail.first), call.ttl, call.context + call.output)
    if since.marks & marks.COMPACTED:
        return clock.after_compaction(since.size_after_compaction if since.marks & marks.TRIMMED else 0)
    if clock.expires_at is None:
        return clock
    if call.started > now + CLOCK_SKEW_SECONDS:
        return clock.unknown(NO_TIME)
    unanswered, awaits_tool = max(since.request_at, since.unlogged_at), since.open_tools > 0 and not since.request_at
    return clock._replace(
        maybe_warm_until=unanswered + call.ttl if unanswered else 0,
        awaits_reply=bool(since.awaits_reply or since.request_at) and not awaits_tool,
        awaits_tool=awaits_tool,
    )
