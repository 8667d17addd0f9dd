"""Cuts the ledger by day, project, model, label and thread, and sums each cut by the others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from cachehooks.cache.remedies import label_of
from cachehooks.ledger.figures import MissRow, Usage
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.summary import token_classes
from cachehooks.ledger.sums import day_of
from cachehooks.ledger.tally import Tally, tally_ledger, usage_of
from cachehooks.ledger.transcript import Transcript
from cachehooks.pricing.book import PriceBook
from cachehooks.render.page.figures import Cause, Part, Slice
from cachehooks.text import plain


class NumberedMiss(NamedTuple):
    """A miss with the fields by which a Tally is cut."""

    number: int
    row: MissRow
    transcript: Transcript
    model: str
    day: str
    subagent: bool


DIMENSIONS: dict[str, Callable[[Tally | NumberedMiss], str]] = {
    "session": lambda item: item.transcript.session_id,
    "day": lambda item: item.day,
    "project": lambda item: item.transcript.project,
    "model": lambda item: item.model,
    "label": lambda item: item.transcript.label,
    "threads": lambda item: "subagents" if item.subagent else "main",
}


class Cut(NamedTuple):
    tallies: list[Tally]
    misses: list[NumberedMiss]  # dearest first

    @property
    def transcripts(self) -> list[Transcript]:
        return list(dict.fromkeys(tally.transcript for tally in self.tallies))

    @property
    def days(self) -> list[str]:
        return sorted({tally.day for tally in self.tallies})

    def by(self, dimension: str) -> dict[str, Cut]:
        name_of, cuts = DIMENSIONS[dimension], defaultdict[str, Cut](lambda: Cut([], []))
        for tally in self.tallies:
            cuts[plain(name_of(tally))].tallies.append(tally)
        for miss in self.misses:
            cuts[plain(name_of(miss))].misses.append(miss)
        return cuts


def whole_cut(ledger: Ledger, book: PriceBook, dearest_misses: list[MissRow]) -> Cut:
    missed = {call.id: (transcript, call) for transcript in ledger.transcripts for call, _ in transcript.missed_calls()}
    misses = []
    for number, row in enumerate(dearest_misses):
        transcript, call = missed[row.message_id]
        misses.append(NumberedMiss(number, row, transcript, call.model, day_of(call.at), row.subagent))
    return Cut(tally_ledger(ledger, book), misses)


def _tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.cache_write_tokens + usage.cache_read_tokens + usage.output_tokens


def _extra_usd(misses: list[NumberedMiss]) -> float | None:
    priced = [miss.row.extra_usd for miss in misses if miss.row.extra_usd is not None]
    return sum(priced) if priced or not misses else None


def _part(name: str, cut: Cut, whole: Usage) -> Part:
    usage = usage_of(cut.tallies)
    share = (usage.cost_usd or 0) / whole.cost_usd if whole.cost_usd else _tokens(usage) / (_tokens(whole) or 1)
    return Part(
        name=name,
        calls=usage.calls,
        read=usage.cache_read_tokens,
        written=usage.cache_write_tokens,
        usd=usage.cost_usd,
        unpriced=usage.unpriced_calls,
        share=share,
        misses=len(cut.misses),
        extra_usd=_extra_usd(cut.misses),
    )


def _causes(misses: list[NumberedMiss]) -> list[Cause]:
    groups = defaultdict(list)
    for miss in misses:
        groups[miss.row.cause].append(miss)
    causes = [
        Cause(cause, label_of(cause), len(group), sum(miss.row.lost_tokens for miss in group), _extra_usd(group))
        for cause, group in groups.items()
    ]
    return sorted(causes, key=lambda cause: (cause.extra_usd or 0, cause.lost), reverse=True)


def slice_of(name: str, cut: Cut, history: Usage) -> Slice:
    usage = usage_of(cut.tallies)

    def parts(dimension: str) -> list[Part]:
        found = [_part(name, smaller, usage) for name, smaller in cut.by(dimension).items()]
        return sorted(found, key=lambda part: (part.share, part.read), reverse=True)

    return Slice(
        total=_part(name, cut, history),
        classes=token_classes(cut.tallies, usage),
        parts={dimension: parts(dimension) for dimension in DIMENSIONS},
        causes=_causes(cut.misses),
        misses=[miss.number for miss in cut.misses],
    )
