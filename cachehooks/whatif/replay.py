"""One thread under one set of policies. Each call keeps its real usage except where a policy changed the cache."""

from __future__ import annotations

from collections import Counter
from math import inf
from typing import NamedTuple

from cachehooks.cache.clock import Clock, clock_after
from cachehooks.cache.stakes import REREAD_TOKENS, Stakes
from cachehooks.ledger.sums import TokenSums, sum_tokens
from cachehooks.policy import clearing, due, planner
from cachehooks.policy.burden import Burden, is_after_summary, no_burden
from cachehooks.policy.pause import CLIENT_COMPACTS_BEFORE_EXPIRY, Action, Client, Pause, Watch
from cachehooks.system.client_settings import COMPACTS_BELOW_WINDOW
from cachehooks.system.versions import NEWEST
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import TTL_1H, TTL_5M, Call
from cachehooks.transcript.session import Item
from cachehooks.whatif.hindsight import Moves, move_prunes
from cachehooks.whatif.policies import TODAYS_CLIENT, Parameters, Policies, with_only
from cachehooks.whatif.steps import UNPRICED, Gap, Script, Step

NO_MOVES = Moves(Counter(), set())
SHARED_PREFIX = 0.6  # the part of the prefix that real calls still read after a summary
WORDS_HEADING_TOKENS = 100
FORCED_TTLS = {"ttl_5m": TTL_5M, "ttl_1h": TTL_1H, "subagent_ttl_1h": TTL_1H}


class Taken(NamedTuple):
    action: Action
    before_call: int  # its number in the thread
    mid_turn: bool


def _compacts_at(script: Script, policies: Policies, parameters: Parameters) -> float:
    """The context at which the client compacts by itself."""
    window = script.client.window if TODAYS_CLIENT in policies else inf
    if "compact_window" in policies:
        window = parameters.window_tokens
    return window - COMPACTS_BELOW_WINDOW if script.client.auto_compaction else inf


class Replay:
    def __init__(self, script: Script, policies: Policies, parameters: Parameters) -> None:
        self.script, self.parameters = script, parameters
        self.policies = policies = policies & script.matter
        self.settings, self.moves = with_only(policies, parameters.settings), NO_MOVES
        if policies & {"align_prunes", "batch_prunes"}:
            self.moves = move_prunes(script, "align_prunes" in policies, parameters.prunes_within_calls)
        self.forced_ttl = next((ttl for name, ttl in FORCED_TTLS.items() if name in policies), 0)
        self.compacts_at = _compacts_at(script, policies, parameters)
        in_pauses = (size for name, size in script.smallest.items() if name in policies and name != "compact_window")
        self.plans_from = min(in_pauses, default=inf) if script.is_main else inf
        self.watches = script.client.auto_compaction and planner.acts_in_mid_turn(self.settings)
        self.weighs = "compact_when_due" in policies

        self.usd = 0.0
        self.written = 0
        self.taken: list[Taken] = []
        self.course: list[tuple[int, float, int]] = []  # each step's number, the cost so far, and `removed`
        self.removed = 0  # tokens that the real context had and this one has not
        self._burden, self._watch = no_burden(script.prefix), planner.long_watch(0)
        self._kept: list[Item] = []
        self._coming: list[Item] | None = None  # the newest first
        self._summarised_at = -1
        self._acted_on = 0  # the real context's size at the last trim or compaction
        self._shrunk_by = ""  # the kind of the last such action since the last call
        for step in script.steps:
            self._step(step)
            if step.hits.calls:
                self._run(step)
        if script.last_gap:
            self._wait(script.last_gap, len(script.calls))

    def _items(self, number: int) -> list[Item]:
        """The items in the replayed context before the call with this number."""
        if self._coming is None:
            self._coming = self.script.items()[::-1]
        while self._coming and self._coming[-1].entered <= number:
            self._kept.append(self._coming.pop())
        self._kept = [item for item in self._kept if item.left >= number and item.entered > self._summarised_at]
        return self._kept

    def _carried(self) -> Burden:
        return self._burden

    def _context(self, gap: Gap) -> int:
        return max(0, gap.after.context + gap.after.output - self.removed)

    def _pause(self, gap: Gap, number: int, ends_by: float = inf) -> Pause:
        call, script = gap.after, self.script
        context, ttl = self._context(gap), self.forced_ttl or call.ttl
        return Pause(
            clock_after(call, script.prefix, ttl, context, gap.mid_turn),
            Stakes(context, script.prefix, ttl, gap.tiers, True, script.client.summary_ttl),
            Client(gap.tiers is not UNPRICED, True, NEWEST, script.client.idle_compaction),
            lambda: self._items(number),
            self._carried,
            ends_by=ends_by,
        )

    def _next_in_pause(self, pause: Pause, now: float) -> Action | None:
        ours, clock = planner.next_action(pause, self.settings, now), pause.clock
        if TODAYS_CLIENT in self.policies and clock.expires_at and not clock.awaits_tool:
            at = clock.expires_at - CLIENT_COMPACTS_BEFORE_EXPIRY
            if now <= at <= (ours.at if ours else pause.ends_by) and pause.client.will_compact(pause.stakes):
                return Action("compact", TODAYS_CLIENT, at, at, pause.stakes.summary(warm=True))
        return ours

    def _wait(self, gap: Gap, number: int) -> float:
        """Steps through the actions in a gap. Returns when the cache was last renewed."""
        renewed_at, clock = gap.after.started, None
        if not gap.open_spans or self._context(gap) < self.plans_from:
            return renewed_at
        for now, end in gap.open_spans:
            while now <= end:
                pause = self._pause(gap, number, end)
                pause = pause._replace(clock=clock) if clock else pause
                if (action := self._next_in_pause(pause, now)) is None:
                    break
                clock, now = self._carry_out(Taken(action, number, False), pause), action.at
                renewed_at = now if action.kind == "ping" else renewed_at
        return renewed_at

    def _before_request(self, step: Step, gap: Gap, renewed_at: float, is_warm: bool) -> None:
        """What the module and then the client do as a request is about to go."""
        size, now = gap.after.context - self.removed, step.call.started
        if self.watches and gap.mid_turn and (self._watch.calls <= 0 or size >= self._watch.context):
            pause = self._pause(gap, step.number)
            pause = pause._replace(clock=pause.clock.after_pings(0, renewed_at))
            if action := planner.mid_turn_action(pause, self.settings, now):
                self._carry_out_now(action, pause, step, is_warm)
            else:
                self._look_ahead(gap, step.number)
        elif self.watches and not gap.mid_turn:
            self._look_ahead(gap, step.number)
        if step.call.first_context - self.removed >= self.compacts_at and not self._shrunk_by:
            pause = self._pause(gap, step.number)
            if due.is_large_enough(pause.stakes):
                self._carry_out_now(Action("compact", TODAYS_CLIENT, now, now, 0), pause, step, is_warm)

    def _look_ahead(self, gap: Gap, number: int) -> None:
        if (context := self._context(gap)) < planner.SMALLEST_MID_TURN_TOKENS:
            self._watch = planner.long_watch(context)
        else:
            self._watch = planner.watch(self._pause(gap, number), self.settings) or self._watch

    def _carry_out_now(self, action: Action, pause: Pause, step: Step, is_warm: bool) -> None:
        action = action._replace(usd=pause.stakes.summary(is_warm)) if action.kind == "compact" else action
        self._carry_out(Taken(action, step.number, pause.clock.awaits_tool), pause)

    def _carry_out(self, taken: Taken, pause: Pause) -> Clock:
        self.taken.append(taken)
        action, clock, stakes = taken.action, pause.clock, pause.stakes
        if action.kind == "ping":
            self.usd += action.usd
            return clock.after_pings(clock.pings + 1, action.at)
        self._acted_on, self._shrunk_by = stakes.context + self.removed, action.kind
        self._burden, self._watch = no_burden(stakes.prefix), planner.AFTER_A_COMPACTION
        if action.kind == "compact":
            self.usd += action.usd
            self.removed += stakes.context - stakes.after_compaction - REREAD_TOKENS - self._words(taken)
            self._summarised_at = taken.before_call
        else:  # a break is paid for by the next call
            summary = self.parameters.summary_tokens if action.kind == "evict" else 0
            self.usd += stakes.rates.cost(output=summary)
            self.removed += clearing.freed_by(action.clears) - summary
            gone = set(map(id, action.clears))
            self._kept = [item for item in self._kept if id(item) not in gone]
        return clock.after_compaction()

    def _words(self, taken: Taken) -> int:
        budget = self.settings.compact_when_due.words_tokens
        if not budget or (taken.action.policy == TODAYS_CLIENT and not self.settings.compact_when_due.enabled):
            return 0
        return WORDS_HEADING_TOKENS + min(budget, self.script.words[taken.before_call])

    def _follow_reality(self, step: Step) -> None:
        """What the client itself dropped can no longer be saved."""
        if step.call.marks & marks.COMPACTED:
            self.removed, self._shrunk_by = 0, ""
        elif self.moves.spared:
            self.removed += self.moves.removed[step.number]
        elif step.shrunk and self.removed > 0:
            # A prune takes from the start of the history, as our actions do. A rewind takes from its end.
            overlap = self._acted_on - step.call.first_context if step.call.marks & marks.REWOUND else step.shrunk
            self.removed = max(0, self.removed - max(0, overlap))

    def _step(self, step: Step) -> None:
        call, hit, lapsed = step.call, not step.lost, False
        if gap := step.gap:
            previous, renewed_at = gap.after, self._wait(gap, step.number)
            ttl = self.forced_ttl or previous.ttl or TTL_1H
            alive = not previous.started or call.started - renewed_at <= ttl
            lapsed = not alive and ttl < previous.ttl and call.started - previous.started <= previous.ttl
            hit = hit or step.number in self.moves.spared or self._is_rescued(step, previous, alive)
            if not call.marks & marks.COMPACTED:
                self._before_request(step, gap, renewed_at, is_warm=hit and not lapsed)
            self._follow_reality(step)
        self._pay(step, hit, lapsed)
        self.course.append((step.number, self.usd, self.removed))
        if self.weighs:
            size = call.context - self.removed
            if call.marks & marks.COMPACTED or self._shrunk_by:
                is_summarised = self._shrunk_by == "compact" or is_after_summary(call)
                self._burden = no_burden(self.script.prefix, size if is_summarised else 0)
            self._burden = self._burden.after((size,))
        if self.watches:
            self._watch = Watch(self._watch.calls - 1, self._watch.context)
        self._shrunk_by = ""

    def _run(self, step: Step) -> None:
        """The hits after a step, with a stop at each before which something may happen."""
        number, calls = step.number + 1, self.script.calls
        while (stop := self._next_stop(number, step.end)) < step.end:
            self._pay_hits(step, number, sum_tokens(calls[number:stop]))
            self._step(self.script.hit_as_step(stop, step.tiers))
            number = stop + 1
        self._pay_hits(step, number, step.hits if number == step.number + 1 else sum_tokens(calls[number : step.end]))

    def _next_stop(self, number: int, end: int) -> int:
        calls, limit = self.script.calls, self.compacts_at + self.removed
        if not self.watches:
            return next((n for n in range(number, end) if calls[n].context >= limit), end) if limit < inf else end
        watched = self._watch.context + self.removed
        for stop in range(number, end := min(end, number + max(0, self._watch.calls))):
            if calls[stop].context >= limit or calls[stop - 1].context >= watched:
                return stop
        return end

    def _is_rescued(self, step: Step, previous: Call, alive: bool) -> bool:
        call = step.call
        same_client = (call.model, call.version) == (previous.model, previous.version)
        if step.cause == "ttl_expiry":
            return alive and same_client and not call.marks & marks.RESUMED and not step.shrunk
        resumed = call.marks & marks.RESUMED and step.cause not in ("prune", "server")
        return bool(resumed) and same_client and "stable_resume" in self.policies and self.script.is_main

    def _pay(self, step: Step, hit: bool, lapsed: bool) -> None:
        call, prefix = step.call, self.script.prefix
        removed = min(self.removed, max(0, call.context - prefix)) if self.removed > 0 else self.removed
        cached = max(0, call.read + call.write - removed)
        fresh = call.input + call.read + call.write - removed - cached
        read = call.read
        if lapsed:
            read = 0
        elif hit and read + step.lost:
            read = max(read + step.lost - removed, min(read, prefix))
        if self._shrunk_by:
            read = min(read, int(prefix * SHARED_PREFIX) if self._shrunk_by == "compact" else prefix)
        read = min(read, cached)
        write = cached - read
        if self.forced_ttl:
            on_1h: float = self.forced_ttl == TTL_1H
        else:
            on_1h = call.write_1h / call.write if call.write else call.ttl == TTL_1H
        self.written += write
        self.usd += step.side_passes_usd
        self.usd += step.tiers.at(call.context - removed).cost(fresh, write, round(write * on_1h), read, call.output)

    def _pay_hits(self, step: Step, first: int, hits: TokenSums) -> None:
        if not hits.calls:
            return
        calls = self.script.calls[first : first + hits.calls]
        write_1h = hits.write * (self.forced_ttl == TTL_1H) if self.forced_ttl else hits.write_1h
        removed = min(self.removed, max(0, calls[0].context - self.script.prefix))
        self.written += hits.write
        read = max(0, hits.read - removed * hits.calls)
        self.usd += step.tiers.usual.cost(hits.input, hits.write, write_1h, read, hits.output)
        if self.weighs:
            self._burden = self._burden.after([call.context for call in calls], self.removed)
        if self.watches:
            self._watch = Watch(self._watch.calls - hits.calls, self._watch.context)
