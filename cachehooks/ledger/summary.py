"""The one model of a report, which the terminal, JSON and HTML all draw."""

from __future__ import annotations

from collections import Counter, defaultdict
from operator import attrgetter
from typing import Any

from cachehooks.cache.remedies import ORDINARY_WRITES, label_of
from cachehooks.ledger.advice import advise
from cachehooks.ledger.listings import Row, miss_rows, ordinary_cause
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.outcomes import action_outcomes
from cachehooks.ledger.tally import Tally, grouped, tally_ledger, totals_of
from cachehooks.pricing.book import PriceBook
from cachehooks.text import folder_name, utc_time
from cachehooks.transcript import calls as marks

NOT_GROWTH = marks.FIRST | marks.COMPACTED | marks.SKILL


def summarise(ledger: Ledger, book: PriceBook, dearest: int | None) -> dict[str, Any]:
    tallies, misses = tally_ledger(ledger, book), miss_rows(ledger, book)
    totals: Row = totals_of(tallies)
    classes, by_session = _classes(tallies, totals), grouped(tallies, attrgetter("transcript.session_id"))
    totals["sessions"] = len(by_session)
    totals["unpriced_models"] = sorted({tally.model for tally in tallies if not tally.rates})
    writes = _writes(ledger, book, misses, totals, classes[1]["usd"])
    return {
        "totals": totals,
        "dollars": "API-equivalent",
        "advice": advise(writes, misses, tallies, totals),
        "classes": classes,
        "context": _context(ledger),
        "prefix": _prefix(ledger),
        "writes": writes,
        "dearest_sessions": _sessions(by_session, dearest),
        "dearest_misses": sorted(misses, key=lambda m: (m["extra_usd"] or 0, m["lost_tokens"]), reverse=True)[:dearest],
        "threads": _breakdown(grouped(tallies, lambda tally: "subagents" if tally.subagent else "main")),
        "projects": [
            {**row, "name": folder_name(row["name"])}
            for row in _breakdown(grouped(tallies, attrgetter("transcript.folder")))
        ],
        "models": _breakdown(grouped(tallies, attrgetter("model"))),
        "days": sorted(_breakdown(grouped(tallies, attrgetter("day"))), key=lambda row: row["name"]),
        "actions": action_outcomes(ledger, book),
    }


def _ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def _breakdown(groups: dict[str, list[Tally]]) -> list[Row]:
    rows: list[Row] = [{"name": name, **totals_of(tallies)} for name, tallies in groups.items()]
    return sorted(rows, key=lambda row: (row["cost_usd"] or 0, row["cache_read_tokens"]), reverse=True)


def _classes(tallies: list[Tally], totals: Row) -> list[Row]:
    priced = [(tally, tally.rates) for tally in tallies if tally.rates]
    costs = {
        "cache_read": sum(rates.cost(read=tally.read) for tally, rates in priced),
        "cache_write": sum(rates.cost(0, tally.write, tally.write_1h) for tally, rates in priced),
        "output": sum(rates.cost(output=tally.output) for tally, rates in priced),
        "input": sum(rates.cost(tally.input) for tally, rates in priced),
    }
    all_tokens = sum(totals[f"{name}_tokens"] for name in costs)
    return [
        {
            "name": name,
            "tokens": totals[f"{name}_tokens"],
            "token_share": _ratio(totals[f"{name}_tokens"], all_tokens),
            "usd": usd if priced else None,
            "cost_share": _ratio(usd, totals["cost_usd"]),
        }
        for name, usd in costs.items()
    ]


def _median(ordered: list[int]) -> float | None:
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2 if ordered else None


def _context(ledger: Ledger) -> Row:
    sizes = sorted([call.context for transcript in ledger.transcripts for call in transcript.calls])
    p90 = sizes[-(-len(sizes) * 9 // 10) - 1] if sizes else None
    return {"mean": _ratio(sum(sizes), len(sizes)), "median": _median(sizes), "p90": p90}


def _prefix(ledger: Ledger) -> Row:
    firsts = [t.calls[0] for t in ledger.transcripts if not t.is_subagent]
    firsts = [call for call in firsts if call.marks & marks.FIRST and not call.thread]
    return {
        "starts": len(firsts),
        "shared_read_median": _median(sorted(call.read for call in firsts)),
        "project_write_median": _median(sorted(call.write for call in firsts)),
        "cold_starts": sum(not call.read for call in firsts),
    }


def _writes(ledger: Ledger, book: PriceBook, misses: list[Row], totals: Row, write_usd: float | None) -> list[Row]:
    """Every written token under one cause. What a miss wrote beyond its loss is growth."""
    events, written, usd = Counter[str](), Counter[str](), defaultdict[str, float](float)
    for transcript in ledger.transcripts:
        missed = transcript.misses
        for call in [call for call in transcript.calls if call.marks & NOT_GROWTH or call.id in missed]:
            miss = missed.get(call.id)
            cause, count = (miss.cause, min(miss.lost, call.write)) if miss else (ordinary_cause(call), call.write)
            events[cause] += 1
            written[cause] += count
            if count and (rates := book.for_call(call)):
                usd[cause] += rates.cost(0, call.write, call.write_1h) * count / call.write
    events["growth"] = totals["calls"] - sum(events.values())
    written["growth"] = totals["cache_write_tokens"] - sum(written.values())
    usd["growth"] = max(0, (write_usd or 0) - sum(usd.values()))
    lost, extra = Counter[str](), defaultdict[str, float](float)
    for row in misses:
        lost[row["cause"]] += row["lost_tokens"]
        extra[row["cause"]] += row["extra_usd"] or 0
    return [
        {
            "cause": cause,
            "label": label_of(cause),
            "is_miss": cause not in ORDINARY_WRITES,
            "events": events[cause],
            "tokens": count,
            "token_share": _ratio(count, totals["cache_write_tokens"]),
            "usd": None if write_usd is None else usd[cause],
            "lost_tokens": lost[cause],
            "extra_usd": None if write_usd is None else extra[cause],
        }
        for cause, count in written.most_common()
        if events[cause]
    ]


def _sessions(by_session: dict[str, list[Tally]], most: int | None) -> list[Row]:
    def weight(session_id: str) -> tuple[float, int]:
        return sum(t.usd for t in by_session[session_id]), sum(t.read for t in by_session[session_id])

    rows = []
    for session_id in sorted(by_session, key=weight, reverse=True)[:most]:
        transcripts = list(dict.fromkeys(tally.transcript for tally in by_session[session_id]))
        rows.append(
            {
                "session_id": session_id,
                "project": transcripts[0].project,
                "started_at": utc_time(min(transcript.calls[0].at for transcript in transcripts)),
                "misses": sum(len(transcript.misses) for transcript in transcripts),
                **totals_of(by_session[session_id]),
            }
        )
    return rows
