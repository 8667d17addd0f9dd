"""One thread under one set of policies. Each call keeps its real usage except where a policy changed the cache."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from cachehooks.cache.clock import Clock, clock_after
from cachehooks.cache.stakes import Stakes
from cachehooks.policy import clearing, planner
from cachehooks.policy.pause import Action, Client, Pause
from cachehooks.settings.schema import Settings
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import TTL_1H, TTL_5M, Call
from cachehooks.transcript.session import NEVER, Item
from cachehooks.whatif.hindsight import Moves, move_prunes
from cachehooks.whatif.policies import SWITCHES
from cachehooks.whatif.steps import UNPRICED, Gap, Script, Step

NO_MOVES = Moves(Counter(), set())


class Parameters(NamedTuple):
    settings: Settings
    now: float
    summary_tokens: int = 0  # a running summary per batch of bounded history, which the live action does not write
    prunes_within_calls: int | None = None


class Replay:
    """`active` names the policies, and `parameters.settings` has their switches set."""

    def __init__(self, script: Script, active: frozenset[str], parameters: Parameters) -> None:
        self.script, self.parameters = script, parameters
        self.moves = NO_MOVES
        if active & {"align_prunes", "batch_prunes"}:
            self.moves = move_prunes(script, "align_prunes" in active, parameters.prunes_within_calls)
        self.active = active if script.is_main else frozenset()  # hooks and the TTL setting reach only the main thread
        self.plans = not self.active.isdisjoint(SWITCHES)
        self.calm_seconds, self.calm_tokens = planner.calm_limits(parameters.settings)
        self.forced_ttl = TTL_1H if "ttl_1h" in self.active else TTL_5M if "ttl_5m" in self.active else 0
        self.usd = script.side_passes_usd
        self.written = 0
        self.actions: list[Action] = []
        self.removed = 0  # tokens that the real context had and this one has not
        self._kept: list[Item] = []
        self._arrived = 0
        self._acted_on = 0  # the real context's size at the last trim or compaction
        for step in script.steps:
            self._step(step)
        if script.last_gap:
            self._wait(script.last_gap, NEVER - 1)

    def _items(self, number: int) -> list[Item]:
        """The items in the replayed context before the call with this number."""
        items, start = self.script.items, self._arrived
        while self._arrived < len(items) and items[self._arrived].entered <= number:
            self._arrived += 1
        self._kept = [item for item in self._kept + items[start : self._arrived] if item.left >= number]
        return self._kept

    def _wait(self, gap: Gap, number: int) -> Clock | None:
        """Steps through the planner's actions in a gap. Returns the clock after them; None if there were none."""
        if not (self.plans and gap.open_spans):
            return None
        call, prefix = gap.after, self.script.prefix
        context, ttl = max(0, call.context + call.output - self.removed), self.forced_ttl or call.ttl
        if gap.open_spans[-1][1] - call.started < self.calm_seconds and context <= self.calm_tokens:
            return None
        clock = untouched = clock_after(call, prefix, ttl, context, gap.mid_turn)
        stakes = Stakes(context, prefix, ttl, gap.tiers, True, self.script.summary_ttl)
        client = Client(gap.tiers is not UNPRICED, True, call.version, self.script.idle_compaction)
        for now, end in gap.open_spans:
            while now <= end:
                pause = Pause(clock, stakes, client, lambda: self._items(number), ends_by=end)
                action = planner.next_action(pause, self.parameters.settings, now)
                if action is None:
                    break
                clock, now = self._carry_out(action, pause), action.at
        return None if clock is untouched else clock

    def _carry_out(self, action: Action, pause: Pause) -> Clock:
        self.actions.append(action)
        clock, stakes = pause.clock, pause.stakes
        if action.kind == "ping":
            self.usd += action.usd
            return clock.after_pings(clock.pings + 1, action.at)
        self._acted_on = stakes.context + self.removed
        if action.kind == "compact":
            self.usd += action.usd
            self.removed += stakes.context - stakes.after_compaction
            cleared = pause.items()
        else:  # a break is paid for by the next call
            summary = self.parameters.summary_tokens if action.kind == "evict" else 0
            self.usd += stakes.rates.cost(output=summary)
            self.removed += clearing.freed_by(action.clears) - summary
            cleared = action.clears
        gone = set(map(id, cleared))
        self._kept = [item for item in self._kept if id(item) not in gone]
        return clock.after_compaction()

    def _follow_reality(self, step: Step) -> None:
        """What the client itself dropped can no longer be saved."""
        if step.call.marks & marks.COMPACTED:
            self.removed = 0
        elif self.moves.spared:
            self.removed += self.moves.removed[step.number]
        elif step.shrunk:
            # A prune takes from the start of the history, as our actions do. A rewind takes from its end.
            overlap = self._acted_on - step.call.first_context if step.call.marks & marks.REWOUND else step.shrunk
            self.removed = max(0, self.removed - max(0, overlap))

    def _step(self, step: Step) -> None:
        call, hit, lapsed, rewritten = step.call, not step.lost, False, False
        if step.gap:
            previous, clock = step.gap.after, self._wait(step.gap, step.number)
            rewritten = bool(clock and clock.compacted and not call.marks & marks.COMPACTED)
            self._follow_reality(step)
            ttl = self.forced_ttl or previous.ttl or TTL_1H
            idle = call.started - previous.started if previous.started else 0
            alive = (call.started - self.actions[-1].at if clock and not clock.compacted else idle) <= ttl
            lapsed = not alive and ttl < previous.ttl and idle <= previous.ttl
            hit = hit or step.number in self.moves.spared or self._is_rescued(step, previous, alive)
        self._pay(step, hit, lapsed, rewritten)

    def _is_rescued(self, step: Step, previous: Call, alive: bool) -> bool:
        call = step.call
        same_client = (call.model, call.version) == (previous.model, previous.version)
        if step.cause == "ttl_expiry":
            return alive and same_client and not call.marks & marks.RESUMED and not step.shrunk
        resumed = call.marks & marks.RESUMED and step.cause not in ("prune", "server")
        return bool(resumed) and same_client and "stable_resume" in self.active

    def _pay(self, step: Step, hit: bool, lapsed: bool, rewritten: bool) -> None:
        call = step.call
        removed = min(self.removed, max(0, call.context - self.script.prefix)) if self.removed > 0 else self.removed
        cached = max(0, call.read + call.write - removed)
        fresh = call.input + call.read + call.write - removed - cached
        read = call.read
        if lapsed:
            read = 0
        elif hit and read + step.lost:
            read = max(read + step.lost - removed, min(read, self.script.prefix))
        read = min(read, cached, self.script.prefix) if rewritten else min(read, cached)
        write = cached - read
        if self.forced_ttl:
            write_1h, hits_write_1h = (write, step.hits_write) if self.forced_ttl == TTL_1H else (0, 0)
        else:
            on_1h = call.write_1h / call.write if call.write else call.ttl == TTL_1H
            write_1h, hits_write_1h = round(write * on_1h), step.hits_write_1h
        self.written += write + step.hits_write
        self.usd += step.tiers.at(call.context - removed).cost(
            fresh + step.hits_input,
            write + step.hits_write,
            write_1h + hits_write_1h,
            read + max(0, step.hits_read - removed * step.hits),
            call.output + step.hits_output,
        )
