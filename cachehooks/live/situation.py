"""Everything known about one session at one moment: its transcript, with what only the hooks have seen."""

from __future__ import annotations

import contextlib
from functools import cached_property
from math import inf

from cachehooks.cache.clock import Clock, read_clock
from cachehooks.cache.stakes import stakes_of
from cachehooks.live.changes import may_return_to_an_entry, with_changes
from cachehooks.live.notes import NOT_ASKED, SessionNotes
from cachehooks.live.shapes import Done
from cachehooks.live.start import read_start
from cachehooks.policy import planner
from cachehooks.policy.burden import Burden, burden_after, no_burden
from cachehooks.policy.pause import Action, Client, Pause
from cachehooks.pricing.book import PriceBook
from cachehooks.settings.load import load
from cachehooks.system.versions import supports
from cachehooks.text import named
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call
from cachehooks.transcript.session import TRIMMED_KINDS, Item
from cachehooks.transcript.tail import calls_since, read_tail


class Situation:
    def __init__(self, notes: SessionNotes, transcript: str, now: float, whole_turn: bool = False) -> None:
        self.notes, self.transcript, self.now = notes, transcript, now
        self.settings, _ = self.loaded = load()
        self.book = PriceBook(self.settings)
        self.start = read_start(notes)
        self.tail = read_tail(transcript, whole_turn)
        if not self.tail.calls and self.start.parent_transcript:
            self.transcript = self.start.parent_transcript
            self.tail = read_tail(self.transcript)
        logged = read_clock(self.tail, now)
        done = notes.facts.done.read()
        self.done = done if done["gap"] == logged.gap else Done(gap=logged.gap, pings=0, pinged_after=0, failed=[])
        self._end = self._end_of_live_branch(logged)
        self.clock = self._corrected(logged, logged.call) if logged.call else logged
        self.stakes = stakes_of(self.clock, self.book, self.start.summary_ttl)

    def _end_of_live_branch(self, clock: Clock) -> float:
        """Where the transcript would stop without what a rewind since the last call has abandoned."""
        rewind, since = self.notes.facts.rewind.read(), self.tail.since
        if clock.call and rewind["gap"] == clock.gap:
            return rewind["end"]
        if clock.call and since.marks & marks.REWOUND and not since.marks & marks.COMPACTED:
            from cachehooks.transcript.context import end_of_row

            return end_of_row(self.transcript, since.rewound_to) or inf
        return inf

    def _corrected(self, clock: Clock, call: Call) -> Clock:
        facts = self.notes.facts
        if call.id == self.start.compacted_after and not clock.compacted:
            clock = clock.after_compaction()
        if clock.compacted and (trimmed := facts.trimmed.read())["after_call"] == call.id:
            clock = clock._replace(context=trimmed["context"])
        if self.start.caching_is_off:
            clock = clock.unknown("DISABLE_PROMPT_CACHING is set")
        if self._end < inf:
            clock = self._rewound(clock)
        elif facts.maybe_rewound[clock.gap].is_set():
            clock = clock.unknown("the conversation may have been rewound")
        if self._end < inf or facts.turn_ended.is_set():
            clock = clock._replace(awaits_reply=False, awaits_tool=False)
        clock = clock.after_pings(self.done["pings"], call.started + self.done["pinged_after"])
        return self._after_unlogged(with_changes(clock, call, self.tail.since, self.notes, self.start), call)

    def _rewound(self, clock: Clock) -> Clock:
        """Every later call read through the part that is kept, so it is as warm as the last, unless one missed."""
        kept = read_clock(read_tail(self.transcript, end=self._end), self.now)
        clock = clock._replace(context=kept.context or clock.prefix)
        if not kept.call or kept.compacted:
            return clock.unknown("the conversation was rewound to its start")
        later = calls_since(self.transcript, kept.call.started)
        broke = any(b.first_read < kept.call.cached for a, b in zip(later, later[1:]) if a.started >= kept.call.started)
        return clock.after_change(["the history"], is_sure=False) if broke else clock

    def _after_unlogged(self, clock: Clock, call: Call) -> Clock:
        side, since = self.notes.facts.side_request.read(), self.tail.since
        was_sent = side["gap"] == clock.gap
        if was_sent:
            clock = clock.after_request(call.started + side["after"], side["is_sure"])
        if clock.will_miss and self.now < clock.surely_expired_at:
            # A request that was sent after the change has cached the changed prefix.
            may_be_cached = (was_sent and not side["is_sure"]) or since.unanswered_at or since.unlogged_at
            if may_be_cached or may_return_to_an_entry(clock, self.transcript, self.now):
                return clock._replace(will_miss=False)
        return clock

    @cached_property
    def items(self) -> list[Item]:
        """What a trim can take from the live branch. Unlike the tail, this reads the whole present history."""
        from cachehooks.transcript.context import read_session

        return read_session(self.transcript, self._end).live(TRIMMED_KINDS)

    @cached_property
    def burden(self) -> Burden:
        """The whole history is read once; after that the tail has all that is new."""
        memo, calls, prefix = self.notes.memos.carried, self.tail.calls, self.clock.prefix
        if not calls or self.clock.compacted:
            return no_burden(prefix)
        known, ids = memo.read(), [call.id for call in calls]
        if known["call"] in ids:
            burden = burden_after(
                Burden(known["floor"], known["tokens"]), calls[ids.index(known["call"]) + 1 :], prefix
            )
        else:
            calls = calls_since(self.transcript, 0) or calls
            burden = burden_after(no_burden(prefix), calls, prefix)
        if known["call"] != calls[-1].id:
            with contextlib.suppress(OSError):
                memo.write({"call": calls[-1].id, "floor": burden.floor, "tokens": burden.tokens})
        return burden

    @property
    def client(self) -> Client:
        version = self.start.version or (self.clock.call.version if self.clock.call else "")
        acts = self.start.bridged
        return Client(acts, acts and supports(version, "history edits"), version, self.start.idle_compaction)

    @property
    def pause(self) -> Pause:
        facts = self.notes.facts
        away, until = facts.away.read(), facts.keep_until.read()
        if away["gap"] == self.clock.gap and away["until"]:
            until = away["until"]
        return Pause(
            self.clock,
            self.stakes,
            self.client,
            lambda: self.items,
            lambda: self.burden,
            None if until == NOT_ASKED else until,
            self.done["failed"],
            awaits_background=facts.awaits_background.is_set(),
        )

    @cached_property
    def next_action(self) -> Action | None:
        return planner.next_action(self.pause, self.settings, self.now)

    @property
    def lead(self) -> float:
        return self.settings.warn.lead(self.clock.ttl)

    @property
    def cache_state(self) -> str:
        return self.clock.state(self.now, self.lead)

    @property
    def why_unknown(self) -> str:
        if self.cache_state != "unknown":
            return ""
        if self.clock.breakers and not self.clock.why_unknown:
            return f"{named(self.clock.breakers)} may have changed the next request"
        return self.clock.why_unknown or self.clock.doubt or "a request with no logged reply may have renewed it"

    @property
    def is_warm(self) -> bool:
        return self.cache_state in ("warm", "expiring")

    @property
    def is_resuming(self) -> bool:
        """The session was resumed in this gap, and its model has not been switched since."""
        is_switched = self.notes.facts.model.read()["gap"] == self.clock.gap
        return self.start.forecast.after_call == self.clock.gap and not is_switched

    @property
    def has_expired(self) -> bool:
        return self.clock.state_by_time(self.now) == "cold"

    @cached_property
    def is_muted(self) -> bool:
        return self.notes.facts.quiet.is_set()

    @property
    def is_worth_a_word(self) -> bool:
        return bool(self.clock.call) and self.stakes.reaches(self.settings.warn) and not self.is_muted
