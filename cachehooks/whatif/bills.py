"""What a history costs under sets of policies. No thread is replayed twice under the policies that matter to it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from cachehooks.system.workers import CAN_FORK, map_on_all_cores
from cachehooks.whatif.policies import Parameters, Policies
from cachehooks.whatif.replay import Replay
from cachehooks.whatif.steps import Script

PARALLEL_FROM_STEPS = 10_000
PARTS = 16

Job = tuple[int, Policies]  # with the script's number


class Bill(NamedTuple):
    usd: float = 0
    written: int = 0
    compactions: int = 0
    compactions_mid_turn: int = 0


class Bills:
    def __init__(self, scripts: Iterable[Script], parameters: Parameters) -> None:
        self.scripts, self.parameters = list(scripts), parameters
        self._of_script: dict[Job, Bill] = {}
        self._totals: dict[Policies, Bill] = {}

    def __getitem__(self, policies: Policies) -> Bill:
        if policies not in self._totals:
            self.prepare([policies])
        return self._totals[policies]

    def prepare(self, sets: Iterable[Policies]) -> None:
        """Works out several at once, on all cores where that is worth it."""
        wanted = {policies: self._jobs(policies) for policies in sets if policies not in self._totals}
        jobs = list(dict.fromkeys(job for jobs in wanted.values() for job in jobs if job not in self._of_script))
        parts = [jobs[number::PARTS] for number in range(PARTS)]
        is_much = CAN_FORK and sum(len(self.scripts[number].steps) for number, _ in jobs) >= PARALLEL_FROM_STEPS
        for bills, part in zip(map_on_all_cores(self._replay, parts) if is_much else map(self._replay, parts), parts):
            self._of_script.update(zip(part, bills))
        for policies, jobs in wanted.items():
            total = Bill(*map(sum, zip(*map(self._of_script.__getitem__, jobs))))
            self._totals[policies] = total._replace(usd=round(total.usd, 9))  # the order of the sums leaves noise

    def _jobs(self, policies: Policies) -> list[Job]:
        return [(number, policies & script.matter) for number, script in enumerate(self.scripts)]

    def _replay(self, jobs: list[Job]) -> list[Bill]:
        bills = []
        for number, policies in jobs:
            replay = Replay(self.scripts[number], policies, self.parameters)
            mid_turn = [taken.mid_turn for taken in replay.taken if taken.action.kind == "compact"]
            bills.append(Bill(replay.usd, replay.written, len(mid_turn), sum(mid_turn)))
        return bills
