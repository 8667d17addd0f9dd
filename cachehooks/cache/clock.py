"""Until when a session's cache is warm, and how much is in it."""

from __future__ import annotations

from typing import NamedTuple

from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import TTL_1H, TTL_5M, Call
from cachehooks.transcript.tail import Tail

LARGEST_PREFIX = 90_000  # a pasted file or a fork can make the first context far larger than the prefix
TYPICAL_PREFIX = 30_000
COMPACTED_HISTORY = 12_000
CLOCK_SKEW_SECONDS = 60


def surely_cold_after(ttl: int) -> int:
    """Hits are seen for up to this long past a deadline."""
    return 120 if ttl == TTL_1H else 60


def prefix_size(first: Call | None) -> int:
    return min(first.context, LARGEST_PREFIX) if first else TYPICAL_PREFIX


class Clock(NamedTuple):
    call: Call | None = None  # the last of the main thread
    context: int | None = None
    prefix: int = TYPICAL_PREFIX
    expires_at: float | None = None
    maybe_warm_until: float = 0  # a request that left no call may have renewed the cache until then
    why_unknown: str = ""
    compacted: bool = False
    awaits_reply: bool = False
    awaits_tool: bool = False

    @property
    def ttl(self) -> int:
        return self.call.ttl if self.call else 0

    @property
    def gap(self) -> str:
        """Names the stretch of time since the last call."""
        return (self.call.id if self.call else "") + ("-compacted" if self.compacted else "")

    @property
    def surely_cold_at(self) -> float:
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

    def after_compaction(self, kept_history: int = 0) -> Clock:
        context = min(self.prefix + (kept_history or COMPACTED_HISTORY), self.context or 0)
        return self._replace(context=context, compacted=True).unknown("just compacted; the next request caches anew")

    def after_ping(self, at: float) -> Clock:
        """A ping carries 5m marks, and whether its read also renews a 1h entry is not known."""
        expires_at = self.expires_at and max(self.expires_at, at + TTL_5M)
        return self._replace(expires_at=expires_at, maybe_warm_until=max(self.maybe_warm_until, at + self.ttl))


def read_clock(tail: Tail, now: float) -> Clock:
    if not tail.calls:
        return Clock(why_unknown="the transcript has no reply yet")
    call, since, prefix = tail.calls[-1], tail.since, prefix_size(tail.first)
    clock = Clock(call, call.context + call.output, prefix, call.started + call.ttl)
    if since.marks & marks.COMPACTED:
        return clock.after_compaction(since.size_after_compaction if since.marks & marks.TRIMMED else 0)
    if not call.cached:
        return clock.unknown("the last request cached nothing")
    if not call.ttl:
        return clock.unknown("the transcript does not show the TTL")
    if not 0 < call.started < now + CLOCK_SKEW_SECONDS:
        return clock.unknown("the last request has no usable time")
    unanswered, awaits_tool = max(since.request_at, since.unlogged_at), since.open_tools > 0 and not since.request_at
    return clock._replace(
        maybe_warm_until=unanswered + call.ttl if unanswered else 0,
        awaits_reply=bool(since.awaits_reply or since.request_at) and not awaits_tool,
        awaits_tool=awaits_tool,
    )
