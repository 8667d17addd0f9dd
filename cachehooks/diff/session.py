"""A session's calls and starts, and the two sides that each kind of diff compares."""

from __future__ import annotations

from typing import NamedTuple

from cachehooks.cache.misses import expired, lost_tokens
from cachehooks.errors import UserError
from cachehooks.fingerprint.capture import capture_again
from cachehooks.fingerprint.log import FINGERPRINTS, RESUMES, Fingerprint, baseline_of
from cachehooks.ledger.scanning import scan_all
from cachehooks.text import counted, plain
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call, main_thread
from cachehooks.transcript.find import find_session, session_id_of


class Side(NamedTuple):
    transcript: str
    call: Call | None
    start: Fingerprint | None


class Sides(NamedTuple):
    subject: str
    before: Side
    after: Side
    earlier_calls: list[Call]  # up to and including before.call
    consecutive: bool = False  # the second call directly follows the first, so its usage is evidence


class Session:
    def __init__(self, name: str | None) -> None:
        self.id, self.transcript = find_session(name, FINGERPRINTS.sessions())
        self.calls: list[Call] = []
        if self.transcript:
            entries, failures = scan_all([self.transcript])
            if failures:
                raise UserError(plain(f"{self.transcript}: {failures[self.transcript]}."))
            entry = entries[self.transcript]
            self.id = session_id_of(self.transcript, entry.scan.session_id)
            self.calls = main_thread(entry.calls()) or entry.calls()
        self.starts = FINGERPRINTS.of(self.id)
        self._numbers = {call.id: number for number, call in enumerate(self.calls, 1)}

    def _calls_before(self, start: Fingerprint) -> int:
        if start.after_call or start.source not in RESUMES:
            return self._numbers.get(start.after_call, 0)
        return sum(call.started < start.at for call in self.calls)

    def _own_calls(self, start: Fingerprint) -> range:
        """The indexes of the calls made between this start and the next."""
        later = self.starts[self.starts.index(start) + 1 :]
        return range(self._calls_before(start), self._calls_before(later[0]) if later else len(self.calls))

    def _side(self, index: int | None, start: Fingerprint | None) -> Side:
        return Side(self.transcript, None if index is None else self.calls[index], start)

    def _across(self, subject: str, index: int, start: Fingerprint | None) -> Sides:
        """The call at `index`, which may not have been made yet, against the one before it."""
        before = self._side(index - 1 if index else None, baseline_of(start) if start else None)
        after = self._side(index if index < len(self.calls) else None, start)
        if not self.calls and before.start and before.start.session_id != self.id:  # a fork with no file yet
            parent = Session(before.start.session_id)
            return Sides(subject, before._replace(transcript=parent.transcript), after, parent.calls)
        return Sides(subject, before, after, self.calls[:index], bool(before.call and after.call))

    def latest_resume(self) -> Sides | None:
        logged = next((start for start in reversed(self.starts) if start.source in RESUMES), None)
        restarts = [
            index
            for index, call in enumerate(self.calls)
            if call.marks & marks.RESUMED or call.marks & (marks.RESTARTED | marks.COMPACTED) == marks.RESTARTED
        ]
        seen = max(restarts, default=0)
        if logged and not (seen > self._calls_before(logged) and self.calls[seen].marks & marks.RESUMED):
            return self._across(f"the latest {logged.source}", self._calls_before(logged), logged)
        return self._across(f"the latest resume (call {seen + 1})", seen, None) if seen else None

    def latest_miss(self) -> Sides | None:
        """The latest inside the TTL: an expiry needs no diff."""
        missed = [pair[1] for pair in zip(self.calls, self.calls[1:]) if lost_tokens(*pair) and not expired(*pair)]
        return self.at_call(missed[-1].id) if missed else None

    def at_call(self, name: str) -> Sides:
        """`name` is a call's number in `cachehooks session`, or its message id."""
        number = int(name) if name.isdecimal() else self._numbers.get(name, 0)
        if not 2 <= number <= len(self.calls):
            made = counted(len(self.calls), "call")
            raise UserError(f"'{plain(name)}' is no call with a call before it; this session has {made}.")
        start = next((s for s in reversed(self.starts) if self._calls_before(s) == number - 1), None)
        return self._across(f"call {number} against call {number - 1}", number - 1, start)

    def between_starts(self, first: int, second: int) -> Sides:
        if not all(1 <= number <= len(self.starts) for number in (first, second)):
            logged = counted(len(self.starts), "logged start")
            raise UserError(f"This session has {logged}; `cachehooks fingerprints` numbers them.")
        old, new = self.starts[first - 1], self.starts[second - 1]
        olds, news = self._own_calls(old), self._own_calls(new)
        comparable = first < second and bool(olds) and bool(news)
        before = self._side(olds[-1] if comparable else None, old)
        after = self._side(news[0] if comparable else None, new)
        earlier = self.calls[: olds.stop] or self.calls
        return Sides(
            f"start {second} against start {first}", before, after, earlier, comparable and olds.stop == news[0]
        )

    def against_now(self) -> Sides:
        if not self.starts:
            raise UserError("No fingerprint is logged for this session; the plugin logs one at every start.")
        now = capture_again(self.starts[-1], self.calls[-1].model if self.calls else "")
        now.after_call = self.calls[-1].id if self.calls else "none"
        last = baseline_of(now) or self.starts[-1]
        before = self._side(len(self.calls) - 1 if self.calls else None, last)
        return Sides("a resume with the inputs as they are now", before, self._side(None, now), self.calls)

    def against(self, other: Session) -> Sides:
        """A fork at the point where it branched; otherwise the two sessions' first requests."""
        shared = [index for index, call in enumerate(other.calls) if call.id in self._numbers]
        if shared and shared[-1] + 1 < len(other.calls):
            sides = other.at_call(str(shared[-1] + 2))
            return sides._replace(subject=f"{other.id[:8]} where it branches from {self.id[:8]}")
        before, after = (s._side(0 if s.calls else None, s.starts[0] if s.starts else None) for s in (self, other))
        return Sides(f"the first request of {other.id[:8]} against that of {self.id[:8]}", before, after, self.calls)
