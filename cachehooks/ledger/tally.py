"""Prices each transcript's groups of calls, and adds them up."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

from msgspec import Struct

from cachehooks.ledger.figures import Usage
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.sums import CallGroup, TokenSums, day_of
from cachehooks.ledger.transcript import Transcript
from cachehooks.pricing.book import PriceBook
from cachehooks.pricing.rates import Rates


class Tally(Struct, gc=False):
    transcript: Transcript
    model: str
    day: str
    subagent: bool
    rates: Rates | None
    calls: int
    sums: TokenSums
    usd: float


def _tally(transcript: Transcript, group: CallGroup, book: PriceBook) -> Tally:
    rates, sums = book.rates(*group.key), group.sums
    usd = rates.cost(sums.input, sums.write, sums.write_1h, sums.read, sums.output) if rates else 0
    subagent, calls = transcript.is_subagent or group.is_sidechain, 0 if group.is_side_pass else sums.calls
    return Tally(transcript, group.key[0], day_of(group.first_at), subagent, rates, calls, sums, usd)


def tally_ledger(ledger: Ledger, book: PriceBook) -> list[Tally]:
    return [_tally(transcript, group, book) for transcript in ledger.transcripts for group in transcript.digest.groups]


def usage_of(tallies: Iterable[Tally]) -> Usage:
    usage, usd, any_priced = Usage(), 0.0, False
    for tally in tallies:
        sums = tally.sums
        usage.calls += tally.calls
        usage.input_tokens += sums.input
        usage.cache_write_tokens += sums.write
        usage.cache_read_tokens += sums.read
        usage.output_tokens += sums.output
        if tally.rates:
            usd, any_priced = usd + tally.usd, True
        else:
            usage.unpriced_calls += sums.calls
    usage.cost_usd = usd if any_priced or not usage.unpriced_calls else None
    return usage


def grouped(tallies: Iterable[Tally], key: Callable[[Tally], str]) -> dict[str, list[Tally]]:
    groups = defaultdict(list)
    for tally in tallies:
        groups[key(tally)].append(tally)
    return groups
