"""What a history costs under sets of policies. No thread is replayed twice under the policies that matter to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from cachehooks.system.workers import CAN_FORK, map_on_all_cores
from cachehooks.whatif.policies import Parameters, Policies
from cachehooks.whatif.replay import Replay
from cachehooks.whatif.steps import Script

PARALLEL_FROM_STEPS = 10_000
SCRIPTS_PER_GROUP = 25

Job = tuple[int, Policies]  # with the group's number


class Bill(NamedTuple):
    usd: float = 0
    written: int = 0
    compactions: int = 0
    compactions_mid_turn: int = 0


def _total(bills: Iterable[Bill]) -> Bill:
    return Bill(*map(sum, zip(*bills)))


def _grouped(scripts: Iterable[Script]) -> list[list[Script]]:
    """The same policies matter to all in a group."""
    alike = defaultdict(list)
    for script in scripts:
        alike[script.matter].append(script)
    size = SCRIPTS_PER_GROUP
    return [group[start : start + size] for group in alike.values() for start in range(0, len(group), size)]


class Bills:
    def __init__(self, scripts: Iterable[Script], parameters: Parameters) -> None:
        self._groups, self._parameters = _grouped(scripts), parameters
        self._done: dict[Job, Bill] = {}

    def __getitem__(self, policies: Policies) -> Bill:
        self.prepare([policies])
        total = _total(self._done[job] for job in self._jobs(policies))
        return total._replace(usd=round(total.usd, 9))  # the order of the sums leaves noise

    def prepare(self, sets: Iterable[Policies]) -> None:
        """Works out several at once, on all cores where that is worth it."""
        jobs = list(dict.fromkeys(job for policies in sets for job in self._jobs(policies) if job not in self._done))
        steps = sum(len(script.steps) for number, _ in jobs for script in self._groups[number])
        is_much = CAN_FORK and steps >= PARALLEL_FROM_STEPS
        self._done.update(zip(jobs, list(map_on_all_cores(self._replay, jobs) if is_much else map(self._replay, jobs))))

    def _jobs(self, policies: Policies) -> list[Job]:
        return [(number, policies & group[0].matter) for number, group in enumerate(self._groups)]

    def _replay(self, job: Job) -> Bill:
        bills = []
        for script in self._groups[job[0]]:
            replay = Replay(script, job[1], self._parameters)
            mid_turn = [taken.mid_turn for taken in replay.taken if taken.action.kind == "compact"]
            bills.append(Bill(replay.usd, replay.written, len(mid_turn), sum(mid_turn)))
        return _total(bills)
