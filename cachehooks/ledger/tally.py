"""Sums calls in groups that share rates, so that each group is priced once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from math import inf
from typing import NamedTuple

from msgspec import Struct

from cachehooks.ledger.figures import Usage
from cachehooks.ledger.load import Ledger, Transcript
from cachehooks.pricing.book import SURCHARGES, PriceBook
from cachehooks.pricing.rates import Rates
from cachehooks.text import local_time
from cachehooks.transcript.calls import Call

LONG_CONTEXT_TOKENS = 100_000
QUARTER_HOUR = 900  # every time zone's midnight falls on one


class Tally(NamedTuple):
    transcript: Transcript
    model: str
    day: str
    subagent: bool
    rates: Rates | None
    calls: int
    input: int
    write: int
    write_1h: int
    read: int
    output: int
    long_read: int  # the part of each read beyond LONG_CONTEXT_TOKENS
    usd: float


class TokenSums(Struct, frozen=True, gc=False):
    calls: int = 0
    input: int = 0
    write: int = 0
    write_1h: int = 0
    read: int = 0
    output: int = 0
    long_read: int = 0


NO_TOKENS = TokenSums()


@cache
def _day(quarter_hour: float) -> str:
    return local_time(quarter_hour * QUARTER_HOUR, "%Y-%m-%d") if quarter_hour else "undated"


def day_of(moment: float) -> str:
    return _day(moment // QUARTER_HOUR)


def sum_tokens(calls: list[Call]) -> TokenSums:
    fresh = write = write_1h = read = output = long_read = 0
    for call in calls:
        fresh += call.input
        write += call.write
        write_1h += call.write_1h
        read += call.read
        output += call.output
        if call.read > LONG_CONTEXT_TOKENS:
            long_read += call.read - LONG_CONTEXT_TOKENS
    return TokenSums(len(calls), fresh, write, write_1h, read, output, long_read) if calls else NO_TOKENS


def _tally(transcript: Transcript, key: tuple[str, str, bool, Rates | None], calls: list[Call], count: int) -> Tally:
    sums = sum_tokens(calls)
    billed = (sums.input, sums.write, sums.write_1h, sums.read, sums.output)
    return Tally(transcript, *key, count, *billed, sums.long_read, key[3].cost(*billed) if key[3] else 0)


def _runs(calls: list[Call]) -> Iterator[list[Call]]:
    """Of calls alike in model, thread, surcharges and quarter hour. Most are like the one before."""
    start, first = 0, calls[0]
    for number, call in enumerate(calls):
        if (
            call.at // QUARTER_HOUR != first.at // QUARTER_HOUR
            or call.model != first.model
            or call.thread != first.thread
            or (call.marks ^ first.marks) & SURCHARGES
        ):
            yield calls[start:number]
            start, first = number, call
    yield calls[start:]


def tally_ledger(ledger: Ledger, book: PriceBook) -> list[Tally]:
    tallies = []
    for transcript in ledger.transcripts:
        groups: dict[tuple[str, str, bool, Rates | None], list[Call]] = defaultdict(list)
        for run in _runs(transcript.calls) if transcript.calls else ():
            first = run[0]
            subagent, day = transcript.is_subagent or first.thread != "", day_of(first.at)
            tiers = book.tiers(first.model, first.marks)
            if tiers and tiers.long_above < inf:
                for call in run:
                    groups[first.model, day, subagent, tiers.at(call.context)].append(call)
            else:
                groups[first.model, day, subagent, tiers.usual if tiers else None] += run
            for side in [side for call in run if call.side_passes for side in call.side_passes]:
                tallies.append(_tally(transcript, (side.model, day, subagent, book.for_call(side)), [side], 0))
        tallies += [_tally(transcript, key, calls, len(calls)) for key, calls in groups.items()]
    return tallies


def usage_of(tallies: Iterable[Tally]) -> Usage:
    usage, usd, any_priced = Usage(), 0.0, False
    for tally in tallies:
        usage.calls += tally.calls
        usage.input_tokens += tally.input
        usage.cache_write_tokens += tally.write
        usage.cache_read_tokens += tally.read
        usage.output_tokens += tally.output
        usage.unpriced_calls += 0 if tally.rates else tally.calls or 1
        usd += tally.usd
        any_priced = any_priced or tally.rates is not None
    usage.cost_usd = usd if any_priced or not usage.unpriced_calls else None
    return usage


def grouped(tallies: Iterable[Tally], key: Callable[[Tally], str]) -> dict[str, list[Tally]]:
    groups = defaultdict(list)
    for tally in tallies:
        groups[key(tally)].append(tally)
    return groups
