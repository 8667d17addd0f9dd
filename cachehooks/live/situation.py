"""Everything known about one session at one moment: its transcript, with what only the hooks have seen."""

from __future__ import annotations

import os
from functools import cached_property
from math import inf

from cachehooks.cache.clock import Clock, read_clock
from cachehooks.cache.stakes import stakes_of
from cachehooks.live.notes import NOT_ASKED, SessionNotes
from cachehooks.live.shapes import Done
from cachehooks.live.start import read_start
from cachehooks.policy import planner
from cachehooks.policy.pause import Action, Client, Pause
from cachehooks.pricing.book import PriceBook
from cachehooks.settings.load import load
from cachehooks.system.host import is_on
from cachehooks.system.versions import supports
from cachehooks.transcript.session import Item
from cachehooks.transcript.tail import read_tail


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
        done, rewind = notes.facts.done.read(), notes.facts.rewind.read()
        self.done = done if done["gap"] == logged.gap else Done(gap=logged.gap, pings=0, pinged_after=0, failed=[])
        self._end = rewind["end"] if logged.call and rewind["gap"] == logged.gap else inf
        self.clock = self._corrected(logged)
        self.stakes = stakes_of(self.clock, self.book)

    def _corrected(self, clock: Clock) -> Clock:
        if not clock.call:
            return clock
        started = clock.call.started
        if clock.call.id == self.start.compacted_after and not clock.compacted:
            return clock.after_compaction()
        if is_on(os.environ.get("DISABLE_PROMPT_CACHING")):
            return clock.unknown("DISABLE_PROMPT_CACHING is set")
        if self._end < inf:
            kept = read_clock(read_tail(self.transcript, end=self._end), self.now)
            clock = clock._replace(context=kept.context or clock.prefix, awaits_reply=False, awaits_tool=False)
        if self.notes.facts.turn_ended.is_set():
            clock = clock._replace(awaits_reply=False, awaits_tool=False)
        if (forecast := self.start.forecast).after_call == clock.gap:
            clock = clock._replace(breakers=forecast.breakers, will_miss=forecast.sure)
        return clock.after_pings(self.done["pings"], started + self.done["pinged_after"])

    @cached_property
    def results(self) -> list[Item]:
        """The tool results on the live branch. Unlike the tail, this reads the whole present history."""
        from cachehooks.transcript.context import read_session

        return read_session(self.transcript, self._end).live_results()

    @property
    def client(self) -> Client:
        version = self.start.version or (self.clock.call.version if self.clock.call else "")
        acts = self.start.bridged
        return Client(acts, acts and supports(version, "trim"), version, self.start.idle_compaction)

    @property
    def pause(self) -> Pause:
        until = self.notes.facts.keep_until.read()
        keep_until = None if until == NOT_ASKED else until
        return Pause(self.clock, self.stakes, self.client, lambda: self.results, keep_until, self.done["failed"])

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
        return self.clock.why_unknown or "a request with no logged reply may have renewed it"

    @property
    def is_warm(self) -> bool:
        return self.cache_state in ("warm", "expiring") and not self.clock.will_miss

    @cached_property
    def is_muted(self) -> bool:
        return self.notes.facts.quiet.is_set()

    @property
    def is_worth_a_word(self) -> bool:
        return bool(self.clock.call) and self.stakes.reaches(self.settings.warn) and not self.is_muted
