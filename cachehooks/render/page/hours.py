"""Each day's calls by the hour."""

from __future__ import annotations

import time
from collections import defaultdict

from cachehooks.ledger.figures import MissRow
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.sums import day_of
from cachehooks.pricing.book import PriceBook
from cachehooks.pricing.rates import whole_cost
from cachehooks.render.page.figures import Hour


def hours_by_day(ledger: Ledger, book: PriceBook, misses: list[MissRow]) -> dict[str, list[Hour]]:
    extra_usd = {miss.message_id: miss.extra_usd or 0 for miss in misses}
    days = defaultdict[str, list[Hour]](lambda: [Hour() for _ in range(24)])
    for call in (call for transcript in ledger.transcripts for call in transcript.calls if call.at):
        hour = days[day_of(call.at)][time.localtime(call.at).tm_hour]
        hour.calls += 1
        hour.tokens += call.total
        if (usd := whole_cost(call, book.for_call)) is not None:
            hour.usd = (hour.usd or 0) + usd
        if call.id in extra_usd:
            hour.misses += 1
            hour.extra_usd += extra_usd[call.id]
    return days
