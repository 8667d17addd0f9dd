"""Until when a session's cache is warm, and how much is in it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from cachehooks.pricing.models import is_claude
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import TTL_1H, Call, last_turn
from cachehooks.transcript.tail import Tail

LARGEST_PREFIX = 90_000  # a pasted file or a fork can make the first context far larger than the prefix
TYPICAL_PREFIX = 30_000
COMPACTED_TOKENS = 12_000  # what a compaction leaves besides the prefix
CLOCK_SKEW_SECONDS = 60
OWN_RULES = "this model's cache has rules of its own"
NO_TIME = "the last request has no usable time"


def surely_cold_after(ttl: int) -> int:
    """Hits are seen for up to this long past a deadline."""
    return 120 if ttl == TTL_1H else 60


def prefix_size(first: Call | None) -> int:
    return min(first.context, LARGEST_PREFIX) if first else TYPICAL_PREFIX


class Clock(NamedTuple):
    call: Call | None = None  # the last of the main thread
    context: int | None = None  # what the next request will send
    prefix: int = TYPICAL_PREFIX
    ttl: int = 0
    expires_at: float | None = None
    maybe_warm_until: float = 0  # a request that left no call may have renewed the cache until then
    why_unknown: str = ""
    compacted: bool = False
    awaits_reply: bool = False
    awaits_tool: bool = False
    pings: int = 0
    renewals: int = 0  # by the pings, and by other requests that left no call
    next_model: str = ""  # if it is not that of the last call
    breakers: tuple[str, ...] = ()  # what has changed since that call, and may make the next request miss
    will_miss: bool = False
    doubt: str = ""  # why it may miss though nothing is known to have changed
    broken_by_resume: bool = False

    @property
    def gap(self) -> str:
        """Names the stretch of time since the last call."""
        return (self.call.id if self.call else "") + ("-compacted" if self.compacted else "")

    @property
    def model(self) -> str:
        return self.next_model or (self.call.model if self.call else "")

    @property
    def renewed_at(self) -> float:
        return (self.expires_at or 0) - self.ttl

    @property
    def surely_expired_at(self) -> float:
        return max(self.expires_at or float("inf"), self.maybe_warm_until) + surely_cold_after(self.ttl)

    @property
    def surely_cold_at(self) -> float:
        """From when the next request is sure to rewrite the context."""
        return 0 if self.will_miss and self.expires_at else self.surely_expired_at

    def timeline(self, lead: float) -> list[tuple[float, str]]:
        """Each state with the time it begins, going by time alone."""
        if self.expires_at is None:
            return [(0, "unknown")]
        doubt = [(self.expires_at, "unknown")] if self.maybe_warm_until > self.expires_at else []
        cold_at = max(self.expires_at, self.maybe_warm_until)
        return [(0, "warm"), (max(0, self.expires_at - lead), "expiring"), *doubt, (cold_at, "cold")]

    def state_by_time(self, now: float, lead: float = 0) -> str:
        return [state for begins, state in self.timeline(lead) if begins <= now][-1]

    def state(self, now: float, lead: float = 0) -> str:
        state = self.state_by_time(now, lead)
        if not (self.breakers or self.doubt) or state == "cold" or self.expires_at is None:
            return state
        return "cold" if self.will_miss else "unknown"

    def unknown(self, why: str) -> Clock:
        return self._replace(expires_at=None, why_unknown=why)

    def after_compaction(self, kept_tokens: int = 0) -> Clock:
        context = min(self.prefix + (kept_tokens or COMPACTED_TOKENS), self.context or 0)
        return self._replace(context=context, compacted=True).unknown("just compacted; the next request caches anew")

    def after_pings(self, count: int, last_at: float) -> Clock:
        """A read renews an entry for its whole TTL, and a ping is counted only if it read."""
        expires_at = self.expires_at and max(self.expires_at, last_at + self.ttl)
        return self._replace(expires_at=expires_at, pings=count, renewals=self.renewals + count - self.pings)

    def after_request(self, at: float, is_sure: bool) -> Clock:
        """After one that left no call. It is a sure renewal only if it is known to have met the warm cache."""
        if self.expires_at is None or at <= self.renewed_at:
            return self
        if is_sure:
            return self._replace(expires_at=at + self.ttl, renewals=self.renewals + 1)
        return self._replace(maybe_warm_until=max(self.maybe_warm_until, at + self.ttl))

    def after_change(self, names: Iterable[str], is_sure: bool) -> Clock:
        breakers = tuple(dict.fromkeys((*self.breakers, *names)))
        return self._replace(breakers=breakers, will_miss=self.will_miss or (is_sure and bool(breakers)))


def clock_after(call: Call, prefix: int, ttl: int, context: int, awaits_tool: bool = False) -> Clock:
    clock = Clock(call, context, prefix, ttl, call.started + ttl, awaits_tool=awaits_tool)
    if not call.cached:
        return clock.unknown("the last request cached nothing")
    if not ttl:
        return clock.unknown("the transcript does not show the TTL")
    return clock if call.started else clock.unknown(NO_TIME)


def _follows_the_ttl(calls: list[Call]) -> bool:
    """Another vendor's cache has rules of its own. A gateway's alias shows the tier, and never hits past it."""
    last = calls[-1]
    if is_claude(last.model):
        return True
    pairs = [(previous, call) for previous, call in zip(calls, calls[1:]) if previous.model == call.model == last.model]
    late = [pair for pair in pairs if pair[1].started - pair[0].started > last.ttl + surely_cold_after(last.ttl)]
    outlasted = any(call.first_read >= previous.cached > 0 for previous, call in late)
    return not outlasted and any(call.marks & marks.TIER_SHOWN for call in calls if call.model == last.model)


def _model_before_command(calls: list[Call]) -> str:
    """A command can name a model for its own turn, after which the session's model is used again."""
    turn = last_turn(calls)
    if len(turn) == len(calls) or not turn[0].marks & marks.SKILL or "model" in turn[0].commands:
        return ""
    before = calls[-len(turn) - 1].model
    return before if before != calls[-1].model else ""


def read_clock(tail: Tail, now: float) -> Clock:
    if not tail.calls:
        return Clock(why_unknown="the transcript has no reply yet")
    call, since = tail.calls[-1], tail.since
    unsent = tail.unsent_tokens if tail.unsent_tokens >= marks.SMALLEST_LOSS else 0
    clock = clock_after(call, prefix_size(tail.first), call.ttl, call.context + call.output + unsent)
    if since.marks & marks.COMPACTED:
        kept = since.size_after_compaction
        return clock.after_compaction(kept if since.marks & marks.TRIMMED else max(kept, COMPACTED_TOKENS))
    if clock.expires_at is None:
        return clock
    if call.started > now + CLOCK_SKEW_SECONDS:
        return clock.unknown(NO_TIME)
    if tail.is_damaged:
        return clock.unknown("a line after the last reply is damaged")
    if not _follows_the_ttl(tail.calls):
        return clock.unknown(OWN_RULES)
    clock = clock.after_request(since.unanswered_at, is_sure=since.unanswered_at <= clock.expires_at)
    clock = clock.after_request(since.unlogged_at, is_sure=False).after_request(tail.cut_off_at, is_sure=False)
    clock = clock.after_request(since.retried_at if since.awaits_reply else 0, is_sure=False)
    if model := _model_before_command(tail.calls):
        clock = clock._replace(next_model=model).after_change(["model"], is_sure=False)
    awaits_tool = since.open_tools > 0 and not since.request_at
    return clock._replace(
        awaits_reply=bool(since.awaits_reply or since.request_at) and not awaits_tool, awaits_tool=awaits_tool
    )
