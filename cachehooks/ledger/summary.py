"""Works out a report from the ledger."""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from operator import attrgetter

from msgspec.structs import asdict

from cachehooks.cache.remedies import ORDINARY_WRITES, label_of
from cachehooks.ledger.advice import advise
from cachehooks.ledger.digest import CONTEXT_TYPE, NOT_GROWTH
from cachehooks.ledger.figures import (
    ContextSizes,
    Group,
    Prefix,
    SessionRow,
    Summary,
    TokenClass,
    Totals,
    Usage,
    Writes,
)
from cachehooks.ledger.listings import NO_LABEL, PricedMiss, broken_in, miss_rows, ordinary_cause, priced_misses
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.outcomes import action_outcomes
from cachehooks.ledger.tally import Tally, grouped, tally_ledger, usage_of
from cachehooks.pricing.book import PriceBook
from cachehooks.text import utc_time
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call


def summarise(ledger: Ledger, book: PriceBook, dearest: int | None) -> Summary:
    tallies, misses = tally_ledger(ledger, book), priced_misses(ledger, book)
    by_session = grouped(tallies, attrgetter("transcript.session_id"))
    unpriced_models = sorted({tally.model for tally in tallies if not tally.rates})
    totals = Totals(
        **asdict(usage_of(tallies)),
        sessions=len(by_session),
        unpriced_models=unpriced_models,
        unfinished_calls=sum(transcript.digest.unfinished_calls for transcript in ledger.transcripts),
        uncounted_calls=ledger.uncounted_calls,
        unlogged_compactions=sum(transcript.digest.unlogged_compactions for transcript in ledger.transcripts),
    )
    classes = token_classes(tallies, totals)
    writes = _writes(ledger, book, misses, totals, classes[1].usd)
    broken, remedies = broken_in(ledger, book), advise(ledger, misses, writes, tallies, totals, book)
    dearest_first = sorted(misses, key=lambda priced: (priced.extra_usd or 0, priced.miss.lost), reverse=True)
    labelled = any(transcript.label for transcript in ledger.transcripts)
    return Summary(
        totals=totals,
        broken_caching=broken,
        advice=[item.text for item in broken] + [item.text for item in remedies],
        remedies=remedies,
        classes=classes,
        context=_context(ledger),
        prefix=_prefix(ledger),
        writes=writes,
        dearest_sessions=_sessions(by_session, dearest),
        dearest_misses=miss_rows(ledger, book, dearest_first[:dearest]),
        threads=_breakdown(grouped(tallies, lambda tally: "subagents" if tally.subagent else "main")),
        projects=_breakdown(grouped(tallies, attrgetter("transcript.project"))),
        models=_breakdown(grouped(tallies, attrgetter("model"))),
        days=sorted(_breakdown(grouped(tallies, attrgetter("day"))), key=attrgetter("name")),
        labels=_breakdown(grouped(tallies, lambda tally: tally.transcript.label or NO_LABEL)) if labelled else [],
        actions=action_outcomes(ledger, book),
        unreadable=ledger.problems,
    )


def _ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def _breakdown(groups: dict[str, list[Tally]]) -> list[Group]:
    rows = [Group(name=name, **asdict(usage_of(tallies))) for name, tallies in groups.items()]
    return sorted(rows, key=lambda row: (row.cost_usd or 0, row.cache_read_tokens), reverse=True)


def token_classes(tallies: list[Tally], totals: Usage) -> list[TokenClass]:
    priced = [(tally.sums, tally.rates) for tally in tallies if tally.rates]
    classes = (
        ("cache_read", totals.cache_read_tokens, sum(rates.cost(read=t.read) for t, rates in priced)),
        ("cache_write", totals.cache_write_tokens, sum(rates.cost(0, t.write, t.write_1h) for t, rates in priced)),
        ("output", totals.output_tokens, sum(rates.cost(output=t.output) for t, rates in priced)),
        ("input", totals.input_tokens, sum(rates.cost(t.input) for t, rates in priced)),
    )
    all_tokens = sum(count for _, count, _ in classes)
    return [
        TokenClass(name, count, _ratio(count, all_tokens), usd if priced else None, _ratio(usd, totals.cost_usd))
        for name, count, usd in classes
    ]


def _median(ordered: list[int]) -> float | None:
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2 if ordered else None


def _context(ledger: Ledger) -> ContextSizes:
    sizes = sorted(array(CONTEXT_TYPE, b"".join(transcript.digest.contexts for transcript in ledger.transcripts)))
    p90 = sizes[-(-len(sizes) * 9 // 10) - 1] if sizes else None
    return ContextSizes(_ratio(sum(sizes), len(sizes)), _median(sizes), p90)


def _prefix(ledger: Ledger) -> Prefix:
    firsts = [t.digest.first for t in ledger.transcripts if not t.is_subagent]
    firsts = [call for call in firsts if call.marks & marks.FIRST and not call.thread]
    return Prefix(
        starts=len(firsts),
        shared_read_median=_median(sorted(call.read for call in firsts)),
        project_write_median=_median(sorted(call.write for call in firsts)),
        cold_starts=sum(not call.read for call in firsts),
    )


def _writes(
    ledger: Ledger, book: PriceBook, misses: list[PricedMiss], totals: Totals, write_usd: float | None
) -> list[Writes]:
    """Every written token under one cause. What a miss wrote beyond its loss is growth."""
    events, written, lost = (defaultdict[str, int](int) for _ in range(3))
    usd, extra = defaultdict[str, float](float), defaultdict[str, float](float)

    def add(cause: str, call: Call, count: int) -> None:
        events[cause] += 1
        written[cause] += count
        if count and (rates := book.for_call(call)):
            usd[cause] += rates.cost(0, call.write, call.write_1h) * count / call.write

    for priced in misses:
        cause = priced.miss.cause
        add(cause, priced.call, min(priced.miss.lost, priced.call.write))
        lost[cause] += priced.miss.lost
        extra[cause] += priced.extra_usd or 0
    for transcript in ledger.transcripts:
        for call in transcript.digest.notable:
            if call.marks & NOT_GROWTH and call.id not in transcript.misses:
                add(ordinary_cause(call), call, call.write)
    events["growth"] = totals.calls - sum(events.values())
    written["growth"] = totals.cache_write_tokens - sum(written.values())
    usd["growth"] = max(0, (write_usd or 0) - sum(usd.values()))
    return [
        Writes(
            cause=cause,
            label=label_of(cause),
            is_miss=cause not in ORDINARY_WRITES,
            events=events[cause],
            tokens=count,
            token_share=_ratio(count, totals.cache_write_tokens),
            usd=None if write_usd is None else usd[cause],
            lost_tokens=lost[cause],
            extra_usd=None if write_usd is None else extra[cause],
        )
        for cause, count in Counter(written).most_common()
        if events[cause]
    ]


def _sessions(by_session: dict[str, list[Tally]], most: int | None) -> list[SessionRow]:
    def weight(session_id: str) -> tuple[float, int]:
        return sum(t.usd for t in by_session[session_id]), sum(t.sums.read for t in by_session[session_id])

    rows = []
    for session_id in sorted(by_session, key=weight, reverse=True)[:most]:
        transcripts = list(dict.fromkeys(tally.transcript for tally in by_session[session_id]))
        rows.append(
            SessionRow(
                session_id=session_id,
                project=transcripts[0].project,
                started_at=utc_time(min(transcript.digest.first.at for transcript in transcripts)),
                misses=sum(len(transcript.misses) for transcript in transcripts),
                label=transcripts[0].label,
                **asdict(usage_of(by_session[session_id])),
            )
        )
    return rows
