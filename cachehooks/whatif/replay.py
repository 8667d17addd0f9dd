"""One thread under one set of policies. Each call keeps its real usage except where a policy changed the cache."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from cachehooks.cache.clock import surely_cold_after
from cachehooks.cache.stakes import Stakes
from cachehooks.policy import rules as policies
from cachehooks.pricing.rates import Rates
from cachehooks.settings.schema import Settings
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import TTL_1H, TTL_5M, Call
from cachehooks.whatif.hindsight import Moves, move_prunes
from cachehooks.whatif.steps import History, Step

RUNNING_SUMMARY_TOKENS = 500
NO_MOVES = Moves(Counter(), set())


class Parameters(NamedTuple):
    settings: Settings
    now: float
    summary_tokens: int = RUNNING_SUMMARY_TOKENS
    prunes_within_calls: int | None = None


class Replay:
    def __init__(self, history: History, active: frozenset[str], parameters: Parameters) -> None:
        self.history, self.parameters, self.settings = history, parameters, parameters.settings
        self.moves = NO_MOVES
        if active & {"align_prunes", "batch_prunes"}:
            self.moves = move_prunes(history, "align_prunes" in active, parameters.prunes_within_calls)
        self.active = active if history.is_main else frozenset()  # hooks and the TTL setting reach only the main thread
        self.forced_ttl = TTL_1H if "ttl_1h" in self.active else TTL_5M if "ttl_5m" in self.active else 0
        self.usd = history.advisors_usd
        self.written = 0
        self.acted: set[str] = set()
        self.removed = 0  # tokens that the real context had and this one has not
        self.oldest_result = 0
        for step in history.steps:
            self._step(step)
        if history.last.started:
            self._idle(history.last, history.steps[-1].rates, parameters.now - history.last.started, between_turns=True)

    def _stakes(self, call: Call, rates: Rates) -> Stakes:
        context = max(0, call.context + call.output - self.removed)
        return Stakes(context, self.history.prefix, self.forced_ttl or call.ttl or TTL_5M, rates)

    def _idle(self, call: Call, rates: Rates, gap: float, between_turns: bool) -> tuple[float, bool]:
        """Pays for what runs during a gap. Returns when the cache was last renewed, and whether it was compacted."""
        pings, compacts = "keep_warm" in self.active, between_turns and "compact_before_expiry" in self.active
        if not (pings or compacts) or not call.cached:
            return 0, False
        stakes = self._stakes(call, rates)
        delay, sent = policies.action_delay(stakes.ttl, self.settings), 0
        if gap <= delay:
            return 0, False
        if pings and stakes.reaches(self.settings.warn):
            budget = policies.ping_budget(stakes, self.settings.keep_warm.max_minutes * 60, self.settings)
            if sent := min(budget, int(gap / delay)):
                self.usd += sent * stakes.ping
                self.acted.add("keep_warm")
        if compacts and gap > (sent + 1) * delay:
            if policies.should_compact(stakes, policies.client_compacts(stakes, call.version), self.settings):
                self.usd += stakes.summary(warm=True)
                self.removed += stakes.context - stakes.after_compaction
                self.acted.add("compact_before_expiry")
                return (sent + 1) * delay, True
        return sent * delay, False

    def _clear(self, policy: str, count: int) -> int:
        sizes = self.history.result_sizes[self.oldest_result : self.oldest_result + count]
        if freed := sum(map(policies.freed_by, sizes)):
            self.removed += freed
            self.oldest_result += count
            self.acted.add(policy)
        return freed

    def _trim(self, step: Step, previous: Call, cold: bool) -> bool:
        """Clears tool results between two turns. True if that changed the history."""
        trims, bounds = cold and "trim_when_cold" in self.active, "bounded_history" in self.active
        freed, sizes = 0, self.history.result_sizes
        if trims and self._stakes(previous, step.rates).reaches(self.settings.warn):
            count = policies.results_to_trim(sizes[self.oldest_result : step.results], self.settings)
            freed = self._clear("trim_when_cold", count)
        if bounds and previous.context + previous.output - self.removed > self.settings.bounded_history.high_tokens:
            stakes = self._stakes(previous, step.rates)
            count = policies.results_to_evict(sizes[self.oldest_result : step.results], stakes, cold, self.settings)
            if self._clear("bounded_history", count):
                self.usd += step.rates.cost(output=self.parameters.summary_tokens)
                self.removed -= self.parameters.summary_tokens
                return True
        return freed > 0

    def _follow_reality(self, step: Step) -> None:
        """What the client itself dropped can no longer be saved."""
        if step.call.marks & marks.COMPACTED:
            self.removed, self.oldest_result = 0, step.results
        elif self.moves.spared:
            self.removed += self.moves.removed[step.number]
        elif step.shrunk:
            left = step.shrunk - max(0, self.removed)
            self.removed = max(0, -left)
            while left > 0 and self.oldest_result < step.results:
                left -= self.history.result_sizes[self.oldest_result]
                self.oldest_result += 1

    def _step(self, step: Step) -> None:
        call, previous = step.call, step.previous
        hit, lapsed, rewritten = not step.lost, False, False
        if previous:
            between_turns = not call.marks & marks.TOOL_RESULT
            renewed, rewritten = self._idle(previous, step.rates, step.gap, between_turns)
            if rewritten:
                self.oldest_result = step.results
            ttl = self.forced_ttl or previous.ttl or TTL_1H
            alive = step.gap <= renewed + ttl
            if between_turns and not rewritten and not call.marks & marks.COMPACTED:
                rewritten = self._trim(step, previous, step.gap > renewed + ttl + surely_cold_after(ttl))
            self._follow_reality(step)
            lapsed = not alive and ttl < previous.ttl and step.gap <= previous.ttl
            hit = hit or step.number in self.moves.spared or self._is_rescued(step, previous, alive)
        self._pay(step, hit, lapsed, rewritten and not call.marks & marks.COMPACTED)

    def _is_rescued(self, step: Step, previous: Call, alive: bool) -> bool:
        call = step.call
        same_client = (call.model, call.version) == (previous.model, previous.version)
        if step.cause == "ttl_expiry":
            return alive and same_client and not call.marks & marks.RESUMED and not step.shrunk
        resumed = call.marks & marks.RESUMED and step.cause not in ("prune", "server")
        return bool(resumed) and same_client and "stable_resume" in self.active

    def _pay(self, step: Step, hit: bool, lapsed: bool, rewritten: bool) -> None:
        call = step.call
        removed = min(self.removed, max(0, call.context - self.history.prefix)) if self.removed > 0 else self.removed
        cached = max(0, call.read + call.write - removed)
        fresh = call.input + call.read + call.write - removed - cached
        read = call.read
        if lapsed:
            read = 0
        elif hit and read + step.lost:
            read = max(read + step.lost - removed, min(read, self.history.prefix))
        read = min(read, cached, self.history.prefix) if rewritten else min(read, cached)
        write = cached - read
        if self.forced_ttl:
            write_1h, hits_write_1h = (write, step.hits_write) if self.forced_ttl == TTL_1H else (0, 0)
        else:
            on_1h = call.write_1h / call.write if call.write else call.ttl == TTL_1H
            write_1h, hits_write_1h = round(write * on_1h), step.hits_write_1h
        self.written += write + step.hits_write
        self.usd += step.rates.cost(
            fresh + step.hits_input,
            write + step.hits_write,
            write_1h + hits_write_1h,
            read + max(0, step.hits_read - removed * step.hits),
            call.output + step.hits_output,
        )
