"""Ranks the policies, alone and on today's client, and recommends a set."""

from __future__ import annotations

from msgspec.structs import asdict

from cachehooks.ledger.load import Ledger
from cachehooks.pricing.book import PriceBook
from cachehooks.whatif.bills import Bills
from cachehooks.whatif.figures import Comparison, PolicyRow, Saving
from cachehooks.whatif.policies import CLIENT_ALONE, DESCRIPTIONS, UPPER_BOUNDS, Parameters, Policies, policies_on
from cachehooks.whatif.recommendation import ASSUMPTIONS, client_lines, config_lines, recommendation
from cachehooks.whatif.search import best_policies
from cachehooks.whatif.steps import scripts

AS_RECORDED: Policies = frozenset()


def compare_policies(ledger: Ledger, book: PriceBook, parameters: Parameters) -> Comparison:
    unpriced = sum(not book.for_call(call) for transcript in ledger.transcripts for call in transcript.calls)
    priced = not unpriced or unpriced < ledger.calls
    bills = Bills(scripts(ledger.transcripts, book, parameters), parameters)
    bills.prepare(base | {name} for base in (AS_RECORDED, CLIENT_ALONE) for name in DESCRIPTIONS)
    baseline, on = bills[AS_RECORDED], policies_on(parameters)

    def saving(policies: Policies) -> Saving:
        bill = bills[policies]
        return Saving(
            saved_usd=baseline.usd - bill.usd if priced else None,
            saved_share=(baseline.usd - bill.usd) / baseline.usd if baseline.usd else None,
            saved_write_tokens=baseline.written - bill.written,
            added_usd=bills[CLIENT_ALONE].usd - bills[policies | CLIENT_ALONE].usd if priced else None,
            compactions=bill.compactions,
            compactions_mid_turn=bill.compactions_mid_turn,
        )

    rows = [
        PolicyRow(
            name=name,
            what=what,
            upper_bound=name in UPPER_BOUNDS,
            is_on=name in on,
            config_toml=config_lines([name], parameters.settings),
            client_settings=client_lines([name], parameters),
            **asdict(saving(frozenset({name}))),
        )
        for name, what in DESCRIPTIONS.items()
    ]
    best, client = best_policies(bills), saving(CLIENT_ALONE)
    chosen = [name for name in DESCRIPTIONS if name in best]
    return Comparison(
        baseline_usd=baseline.usd if priced else None,
        unpriced_calls=unpriced,
        client_saved_usd=client.saved_usd,
        client=client,
        policies=sorted(rows, key=lambda row: -(row.saved_usd or 0)),
        recommendation=recommendation(chosen, saving(best), parameters, ledger.newest_version),
        assumptions=ASSUMPTIONS,
    )
