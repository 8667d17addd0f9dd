"""The few things most worth changing, each with what its remedy would have saved."""

from __future__ import annotations

from collections import defaultdict

from cachehooks.cache.remedies import CASES, is_past, remedy_for
from cachehooks.ledger.figures import Advice, Totals, Writes
from cachehooks.ledger.listings import PricedMiss
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.savings import hour_premium, saving_of, small_window_saving
from cachehooks.ledger.sums import LONG_CONTEXT_TOKENS
from cachehooks.ledger.tally import Tally
from cachehooks.pricing.book import PriceBook
from cachehooks.system.client_settings import SMALL_WINDOW_TOKENS
from cachehooks.text import counted, money, share, tokens

MOST_ITEMS = 3
SMALLEST_SHARE = 0.005
SHARED_MEANS = {"main 1h": "in pauses and waits of under an hour, on the 5m TTL"}


def _by_remedy(ledger: Ledger, misses: list[PricedMiss]) -> list[list[PricedMiss]]:
    """Without the misses of broken caching, which has a finding of its own, and those that nothing would avoid."""
    broken = {failure.call_id for transcript in ledger.transcripts for failure in transcript.failures}
    avoidable = {
        name for name, case in CASES.items() if case.means != "none" and not is_past(case, ledger.newest_version)
    }
    groups = defaultdict(list)
    for priced in misses:
        why = priced.miss.why
        if why.case in avoidable and priced.call.id not in broken:
            case = CASES[why.case]
            key = case.means if case.means in SHARED_MEANS else why.case
            groups[why.cause, key, why.name if "{name}" in case.remedy else ""].append(priced)
    return list(groups.values())


def _for_misses(group: list[PricedMiss], row: Writes, ledger: Ledger, tallies: list[Tally], book: PriceBook) -> Advice:
    why, lost = group[0].miss.why, sum(item.miss.lost for item in group)
    case, remedy = CASES[why.case], remedy_for(why, ledger.newest_version)
    when = SHARED_MEANS.get(case.means, case.when)
    part = f"{'all' if len(group) == row.events else len(group)} {when}" if row.events > 1 else when
    priced = [item for item in group if item.extra_usd is not None]
    if not priced:
        fact = f"{row.label}: {counted(row.events, 'miss')} lost {tokens(row.lost_tokens)} tokens, {part}."
        return Advice(why.cause, case.who, None, lost, f"{fact} {remedy}")
    saved = sum(saving_of(item.call, item.miss, item.transcript, book) for item in priced)
    if case.means in ("main 1h", "subagent 1h"):
        saved -= hour_premium(tallies, [(item.call, item.miss) for item in group], case.means == "subagent 1h", book)
    if len(group) < row.events:
        part += f" ({money(sum(item.extra_usd or 0 for item in priced))} of it)"
    fact = f"{row.label}: {counted(row.events, 'miss')} added {money(row.extra_usd)}, {part}."
    return Advice(why.cause, case.who, saved, lost, f"{fact} {remedy}")


def _for_long_contexts(ledger: Ledger, tallies: list[Tally], book: PriceBook) -> Advice:
    long_reads = sum(tally.rates.cost(read=tally.sums.long_read) for tally in tallies if tally.rates)
    saved, compactions = small_window_saving(ledger, book)
    saved = min(saved, long_reads)  # the rest is misses, which have remedies of their own
    text = (
        f"Long histories: reading beyond {tokens(LONG_CONTEXT_TOKENS)} tokens cost {money(long_reads)}. "
        f'Set "autoCompactWindow": {SMALL_WINDOW_TOKENS} in settings.json, at the price of the detail lost in '
        f"{counted(compactions, 'compaction')}. `cachehooks whatif` weighs that against policies that interrupt less."
    )
    return Advice("long_histories", "you", saved, 0, text)


def advise(
    ledger: Ledger,
    misses: list[PricedMiss],
    writes: list[Writes],
    tallies: list[Tally],
    totals: Totals,
    book: PriceBook,
) -> list[Advice]:
    rows, bill = {row.cause: row for row in writes}, totals.cost_usd
    items = [
        _for_misses(group, rows[group[0].miss.cause], ledger, tallies, book) for group in _by_remedy(ledger, misses)
    ]
    if not bill:
        return sorted(items, key=lambda item: -item.lost_tokens)[:MOST_ITEMS]
    items = [
        item
        for item in (*items, _for_long_contexts(ledger, tallies, book))
        if (item.saved_usd or 0) >= SMALLEST_SHARE * bill
    ]
    best = sorted(items, key=lambda item: -(item.saved_usd or 0))[:MOST_ITEMS]
    for item in best:
        item.text += f" That would have saved {money(item.saved_usd)}, {share(item.saved_usd or 0, bill)} of the bill."
    return best
