"""Ranks the policies, and finds the best combination by replaying every one."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations

from msgspec.structs import asdict

from cachehooks.ledger.load import Ledger, Transcript
from cachehooks.pricing.book import PriceBook
from cachehooks.system.workers import CAN_FORK, map_on_all_cores
from cachehooks.whatif.figures import Comparison, PolicyRow, Saving
from cachehooks.whatif.policies import DESCRIPTIONS, SWITCHES, UPPER_BOUNDS, with_only
from cachehooks.whatif.recommendation import ASSUMPTIONS, recommendation
from cachehooks.whatif.replay import Parameters, Replay
from cachehooks.whatif.steps import Script, scripts

TTLS = (frozenset[str](), frozenset({"ttl_5m"}), frozenset({"ttl_1h"}))
ACTION_SETS = [frozenset(names) for size in range(len(SWITCHES), -1, -1) for names in combinations(SWITCHES, size)]
POLICY_OF = {switch.action: name for name, switch in SWITCHES.items()}
WORTH_A_SETTING = 0.002  # of the bill
CALLS_PER_PART = 3_000

Bills = dict[frozenset[str], list[float]]  # policies: [dollars, written tokens]


def replay_all(played: Iterable[Script], parameters: Parameters) -> Bills:
    bills: Bills = {}
    switched = {names: parameters._replace(settings=with_only(names, parameters.settings)) for names in ACTION_SETS}
    for script in played:
        replays: dict[frozenset[str], Replay] = {}
        for ttl in TTLS:
            done: list[tuple[set[str], frozenset[str], Replay]] = []
            for names in ACTION_SETS:
                # A policy that never acted changed nothing, so a replay of a larger set often answers for this one.
                replay = next((replay for acted, larger, replay in done if acted <= names <= larger), None)
                if replay is None:
                    replay = Replay(script, names | ttl, switched[names])
                    done.append(({POLICY_OF[action.kind] for action in replay.actions}, names, replay))
                replays[names | ttl] = replay
        missed = any(step.lost for step in script.steps)
        for name in UPPER_BOUNDS:
            alone = frozenset({name})
            replays[alone] = Replay(script, alone, parameters) if missed else replays[frozenset()]
        for names, replay in replays.items():
            bill = bills.setdefault(names, [0, 0])
            bill[0] += replay.usd
            bill[1] += replay.written
    return bills


def _replay_in_parts(transcripts: list[Transcript], book: PriceBook, parameters: Parameters) -> Bills:
    """The parts do not depend on the number of cores, so neither does the rounding."""
    count = 1 + sum(len(transcript.calls) for transcript in transcripts) // CALLS_PER_PART

    def replay_part(number: int) -> Bills:
        return replay_all(scripts(transcripts[number::count], book, parameters.settings, parameters.now), parameters)

    bills: Bills = {}
    for part in map_on_all_cores(replay_part, range(count)) if CAN_FORK else map(replay_part, range(count)):
        for names, bill in part.items():
            bills[names] = [total + amount for total, amount in zip(bills.get(names, (0, 0)), bill)]
    return bills


def compare_policies(ledger: Ledger, book: PriceBook, parameters: Parameters) -> Comparison:
    unpriced = sum(not book.for_call(call) for transcript in ledger.transcripts for call in transcript.calls)
    priced = not unpriced or unpriced < sum(len(transcript.calls) for transcript in ledger.transcripts)
    bills = _replay_in_parts(ledger.transcripts, book, parameters)
    baseline, written = bills.get(frozenset(), (0, 0))

    def saving(names: frozenset[str]) -> Saving:
        usd, tokens = bills.get(names, (0, 0))
        return Saving(
            saved_usd=baseline - usd if priced else None,
            saved_share=(baseline - usd) / baseline if baseline else None,
            saved_write_tokens=written - tokens,
        )

    rows = [
        PolicyRow(name=name, what=what, upper_bound=name in UPPER_BOUNDS, **asdict(saving(frozenset({name}))))
        for name, what in DESCRIPTIONS.items()
    ]
    feasible = [names for names in bills if names.isdisjoint(UPPER_BOUNDS)] if baseline else [frozenset[str]()]
    best = min(feasible, key=lambda names: bills.get(names, [0])[0] + len(names) * WORTH_A_SETTING * baseline)
    chosen = [name for name in DESCRIPTIONS if name in best]
    return Comparison(
        baseline_usd=baseline if priced else None,
        unpriced_calls=unpriced,
        policies=sorted(rows, key=lambda row: -(row.saved_usd or 0)),
        recommendation=recommendation(chosen, saving(best), parameters.settings),
        assumptions=ASSUMPTIONS,
    )
