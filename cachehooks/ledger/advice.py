"""The few things most worth changing."""

from __future__ import annotations

from cachehooks.cache.remedies import remedy_for
from cachehooks.ledger.figures import MissRow, Totals, Writes
from cachehooks.ledger.tally import LONG_HISTORY_TOKENS, Tally
from cachehooks.text import counted, money, share, tokens

MOST_ITEMS = 3
SMALLEST_SHARE = 0.005
BEYOND_CONTROL = ("server", "unknown")


def advise(writes: list[Writes], misses: list[MissRow], tallies: list[Tally], totals: Totals) -> list[str]:
    bill = totals.cost_usd
    causes = [row for row in writes if row.is_miss and row.cause not in BEYOND_CONTROL]
    if not bill:
        return [
            f"{row.label}: {counted(row.events, 'miss')} lost {tokens(row.lost_tokens)} tokens. "
            + remedy_for(row.cause)
            for row in causes[:MOST_ITEMS]
        ]
    doubles = sum(miss.double_write for miss in misses)
    items = []
    for row in causes:
        double = f" ({counted(doubles, 'double write')})" if doubles and row.cause == "prune" else ""
        items.append((row.extra_usd or 0, f"{row.label}: {counted(row.events, 'miss')}{double} added", row.cause))
    long_reads = sum(tally.rates.cost(read=tally.long_read) for tally in tallies if tally.rates)
    items.append((long_reads, f"Long histories: reading beyond {tokens(LONG_HISTORY_TOKENS)} tokens cost", ""))
    return [
        f"{fact} {money(usd)}, {share(usd, bill)} of the bill. "
        + (remedy_for(cause) if cause else "Use /clear between tasks, and /compact within one.")
        for usd, fact, cause in sorted(items, reverse=True)[:MOST_ITEMS]
        if usd >= SMALLEST_SHARE * bill
    ]
