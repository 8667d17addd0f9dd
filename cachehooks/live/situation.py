"""Everything known about one session at one moment."""

from __future__ import annotations

import os
import time
from functools import cached_property

from cachehooks.cache.clock import Clock, read_clock
from cachehooks.cache.stakes import stakes_of
from cachehooks.live.notes import SessionState
from cachehooks.live.start import Forecast, read_start
from cachehooks.policy import rules as policies
from cachehooks.pricing.book import PriceBook
from cachehooks.settings.load import load
from cachehooks.system.host import is_on
from cachehooks.system.versions import supports
from cachehooks.transcript.tail import read_tail


class Situation:
    def __init__(self, state: SessionState, transcript: str, whole_turn: bool = False) -> None:
        self.state = state
        self.now = time.time()
        self.settings, _ = self.loaded = load()
        self.book = PriceBook(self.settings)
        self.start = read_start(state)
        self.transcript = transcript
        self.tail = read_tail(transcript, whole_turn)
        if not self.tail.calls and self.start.parent_transcript:
            self.transcript = self.start.parent_transcript
            self.tail = read_tail(self.transcript)
        self.clock = self._corrected(read_clock(self.tail, self.now))
        self.stakes = stakes_of(self.clock, self.book)

    def _corrected(self, clock: Clock) -> Clock:
        """The transcript's clock, with what only the hooks have seen."""
        pings = self.state.facts.read("pings")
        self.pings = pings if pings.get("gap") == clock.gap else {}
        if clock.call and clock.call.id == self.start.compacted_after and not clock.compacted:
            return clock.after_compaction()
        if clock.call and is_on(os.environ.get("DISABLE_PROMPT_CACHING")):
            return clock.unknown("DISABLE_PROMPT_CACHING is set")
        return clock.after_ping(self.pings["at"]) if self.pings.get("at") else clock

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
        return self.cache_state in ("warm", "expiring") and not self.forecast.sure

    @property
    def cold_from(self) -> float:
        """When the next request is sure to rewrite the context."""
        return 0 if self.forecast.sure and self.clock.expires_at else self.clock.surely_cold_at

    @property
    def forecast(self) -> Forecast:
        """The resume's forecast, for as long as no call has followed it."""
        return self.start.forecast if self.start.forecast.after_call == self.clock.gap else Forecast()

    @property
    def version(self) -> str:
        return self.start.version or (self.clock.call.version if self.clock.call else "")

    @cached_property
    def is_muted(self) -> bool:
        return self.state.facts.has("quiet")

    @property
    def is_worth_a_word(self) -> bool:
        return bool(self.clock.call) and self.stakes.reaches(self.settings.warn) and not self.is_muted

    @property
    def client_compacts(self) -> bool:
        return self.start.idle_compaction and policies.client_compacts(self.stakes, self.version)

    @property
    def can_trim(self) -> bool:
        return self.start.bridged and supports(self.version, "trim")

    @property
    def trims_by_itself(self) -> bool:
        return self.can_trim and self.settings.trim.mode == "auto" and self.stakes.reaches(self.settings.warn)
