"""Ranks the policies, and finds the best combination by replaying every one."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations
from typing import Any

from cachehooks.ledger.load import Ledger
from cachehooks.pricing.book import PriceBook
from cachehooks.whatif.recommendation import ASSUMPTIONS, settings_lines
from cachehooks.whatif.replay import Parameters, Replay
from cachehooks.whatif.steps import UNPRICED, History, histories

POLICIES = {
    "trim_when_cold": "Clear old results on a cold cache",
    "align_prunes": "Move the client's prunes to a cold call",
    "batch_prunes": "One deep prune instead of several",
    "stable_resume": "Resumes inside the TTL always hit",
    "bounded_history": "Clear old results above a watermark",
    "compact_before_expiry": "Compact an idle session while warm",
    "keep_warm": "Ping an idle session, up to a cap",
    "ttl_5m": "Use the 5-minute TTL",
    "ttl_1h": "Use the 1-hour TTL",
}
UPPER_BOUNDS = ("align_prunes", "batch_prunes", "stable_resume")
ACTIONS = ("trim_when_cold", "bounded_history", "compact_before_expiry", "keep_warm")
TTLS = (frozenset[str](), frozenset({"ttl_5m"}), frozenset({"ttl_1h"}))
ACTION_SETS = [frozenset(names) for size in range(len(ACTIONS), -1, -1) for names in combinations(ACTIONS, size)]
WORTH_A_SETTING = 0.002  # of the bill

Bills = dict[frozenset[str], list[float]]  # policies: [dollars, written tokens]


def replay_all(threads: Iterable[History], parameters: Parameters) -> Bills:
    bills: Bills = {}
    for history in threads:
        replays: dict[frozenset[str], Replay] = {}
        for ttl in TTLS:
            done: list[tuple[frozenset[str], Replay]] = []
            for actions in ACTION_SETS:
                # A policy that never acted changed nothing, so a replay of a larger set often answers for this one.
                replay = next((r for larger, r in done if r.acted <= actions <= larger), None)
                if replay is None:
                    done.append((actions, replay := Replay(history, actions | ttl, parameters)))
                replays[actions | ttl] = replay
        missed = any(step.lost for step in history.steps)
        for name in UPPER_BOUNDS:
            alone = frozenset({name})
            replays[alone] = Replay(history, alone, parameters) if missed else replays[frozenset()]
        for names, replay in replays.items():
            bill = bills.setdefault(names, [0, 0])
            bill[0] += replay.usd
            bill[1] += replay.written
    return bills


def compare_policies(ledger: Ledger, book: PriceBook, parameters: Parameters) -> dict[str, Any]:
    threads = list(histories(ledger, book, parameters.settings))
    unpriced = sum(1 + step.hits for history in threads for step in history.steps if step.rates is UNPRICED)
    priced = not unpriced or unpriced < sum(len(transcript.calls) for transcript in ledger.transcripts)
    bills = replay_all(threads, parameters)
    baseline, written = bills.get(frozenset(), (0, 0))

    def saving(names: frozenset[str]) -> dict[str, Any]:
        usd, tokens = bills.get(names, (0, 0))
        return {
            "saved_usd": baseline - usd if priced else None,
            "saved_share": (baseline - usd) / baseline if baseline else None,
            "saved_write_tokens": written - tokens,
        }

    rows = [
        {"name": name, "what": what, "upper_bound": name in UPPER_BOUNDS, **saving(frozenset({name}))}
        for name, what in POLICIES.items()
    ]
    feasible = [names for names in bills if names.isdisjoint(UPPER_BOUNDS)] if baseline else [frozenset[str]()]
    best = min(feasible, key=lambda names: bills.get(names, [0])[0] + len(names) * WORTH_A_SETTING * baseline)
    chosen = [name for name in POLICIES if name in best]
    return {
        "baseline_usd": baseline if priced else None,
        "unpriced_calls": unpriced,
        "policies": sorted(rows, key=lambda row: -(row["saved_usd"] or 0)),
        "recommendation": {"policies": chosen, **saving(best), **settings_lines(chosen, parameters.settings)},
        "assumptions": ASSUMPTIONS,
    }
