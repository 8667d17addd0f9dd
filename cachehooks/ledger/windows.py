"""A subscription's five-hour or weekly window: which sessions and hours took what share of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from typing import NamedTuple

from cachehooks.cache.misses import extra_cost
from cachehooks.ledger.figures import Slice, WindowReport
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.sums import QUARTER_HOUR
from cachehooks.pricing.book import PriceBook
from cachehooks.pricing.rates import USUAL_RATIOS, whole_cost
from cachehooks.state.quota import WINDOWS, Reading, current_reading
from cachehooks.text import utc_time


class Window(NamedTuple):
    name: str
    start: float
    reading: Reading | None  # without one, the window is taken to end now


class Spent(NamedTuple):
    """One call. Its weight is its cost; where no call has a price, its cost at the usual ratios."""

    weight: float | None
    is_miss: bool
    miss_weight: float


def find_window(name: str, now: float) -> Window:
    reading = current_reading(name, now)
    return Window(name, (reading.resets_at if reading else now) - WINDOWS[name][1], reading)


@cache
def _local_starts(quarter_hour: float) -> tuple[str, str]:
    """When its local hour and its local day began."""
    hour = datetime.fromtimestamp(quarter_hour * QUARTER_HOUR).replace(minute=0)
    return utc_time(hour.timestamp()) or "", utc_time(hour.replace(hour=0, fold=0).timestamp()) or ""


def window_report(window: Window, ledger: Ledger, book: PriceBook) -> WindowReport:
    """For a ledger that starts with the window."""
    is_priced = any(book.for_call(call) for transcript in ledger.transcripts for call in transcript.calls)
    rates_of = book.for_call if is_priced else lambda call: USUAL_RATIOS
    sessions, hours, days = (defaultdict[str, list[Spent]](list) for _ in range(3))
    everything = []
    for transcript in ledger.transcripts:
        for call in transcript.calls:
            miss, rates = transcript.misses.get(call.id), rates_of(call)
            added = extra_cost(miss.lost, call, rates) if miss and rates else 0
            everything.append(spent := Spent(whole_cost(call, rates_of), bool(miss), added))
            hour, day = _local_starts(call.at // QUARTER_HOUR)
            for group in (sessions[transcript.session_id], hours[hour], days[day]):
                group.append(spent)
    whole = sum(spent.weight or 0 for spent in everything)

    def slice_of(name: str, calls: list[Spent]) -> Slice:
        weights = [spent.weight for spent in calls if spent.weight is not None]
        has_share = bool(weights and whole)
        return Slice(
            name=name,
            calls=len(calls),
            share=sum(weights) / whole if has_share else None,
            cost_usd=sum(weights) if weights and is_priced else None,
            misses=sum(spent.is_miss for spent in calls),
            miss_share=sum(spent.miss_weight for spent in calls) / whole if has_share else None,
        )

    def slices(groups: dict[str, list[Spent]]) -> Iterable[Slice]:
        return (slice_of(name, calls) for name, calls in sorted(groups.items()))

    reading = window.reading
    return WindowReport(
        name=window.name,
        basis="client" if reading else "clock",
        starts_at=utc_time(window.start),
        resets_at=utc_time(reading.resets_at) if reading else None,
        used_percent=reading.used_percent if reading else None,
        reported_at=utc_time(reading.seen_at) if reading else None,
        total=slice_of("total", everything),
        sessions=sorted(slices(sessions), key=lambda row: -(row.share or 0)),
        hours=list(slices(hours)),
        days=list(slices(days)),
    )
