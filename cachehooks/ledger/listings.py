"""The ledger as rows: one per miss, or one per call. No row holds conversation text."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import astuple, replace

from cachehooks.cache.health import FAULTS, Broken, broken_caching
from cachehooks.cache.misses import Explanation, Miss, extra_cost
from cachehooks.cache.remedies import CASES, DOUBLE_WRITE, GATEWAY, remedy_for
from cachehooks.ledger.figures import CallRow, LabelMisses, MissRow
from cachehooks.ledger.flags import DOUBLE_WRITE_FLAG, words_of
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.savings import saving_of
from cachehooks.ledger.transcript import Transcript
from cachehooks.pricing.book import PriceBook
from cachehooks.text import utc_time
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call

NOT_WORTH_IT = {
    "compaction": "Nothing but /clear: at this size, compacting costs more than the miss.",
    "pings": "Nothing: keeping the cache warm for so long costs more than the miss, or outlasts the pings.",
}
NAMED_FILE = re.compile(r"(?:^|: )((?:(?!: ).)+\.\w+) changed \(")
STANDARD_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "MEMORY.md")
NO_LABEL = "(no label)"
ORDINARY_CAUSES = ((marks.COMPACTED, "compaction"), (marks.FIRST, "first_call"), (marks.SKILL, "skill_load"))


class PricedMiss(Struct, gc=False):
    call: Call
    miss: Miss
    transcript: Transcript
    extra_usd: float | None


def ordinary_cause(call: Call) -> str:
    """Why a call that did not miss wrote to the cache."""
    for mark, cause in ORDINARY_CAUSES:
        if call.marks & mark:
            return cause
    return "growth"


def _extra_usd(call: Call, miss: Miss, book: PriceBook) -> float | None:
    rates = book.for_call(call)
    return extra_cost(miss.lost, call, rates) if rates else None


def broken_in(ledger: Ledger, book: PriceBook) -> list[Broken]:
    return broken_caching((pair for transcript in ledger.transcripts for pair in transcript.failed_calls()), book)


def _remedy(call: Call, miss: Miss, transcript: Transcript, ledger: Ledger, book: PriceBook) -> str:
    if miss.after_rewrite and miss.why.case == "client_prune":
        return DOUBLE_WRITE
    means = CASES[miss.why.case].means
    if means in NOT_WORTH_IT and saving_of(call, miss, transcript, book) == 0:
        return NOT_WORTH_IT[means]
    return remedy_for(miss.why, ledger.newest_version)


def priced_misses(ledger: Ledger, book: PriceBook) -> list[PricedMiss]:
    """Oldest first."""
    misses = [
        PricedMiss(call, miss, transcript, _extra_usd(call, miss, book))
        for transcript in ledger.transcripts
        for call, miss in transcript.missed_calls()
    ]
    return sorted(misses, key=attrgetter("call.at"))


def miss_rows(ledger: Ledger, book: PriceBook, chosen: list[PricedMiss] | None = None) -> list[MissRow]:
    """Of every miss, unless some are chosen."""
    misses = priced_misses(ledger, book) if chosen is None else chosen
    broken = {failure.call_id: FAULTS[failure.fault][1] for t in ledger.transcripts for failure in t.failures}
    return [
        MissRow(
            message_id=call.id,
            session_id=transcript.session_id,
            project=transcript.project,
            subagent=transcript.is_subagent or bool(call.thread),
            at=utc_time(call.at),
            model=call.model,
            client_version=call.version,
            cause=miss.cause,
            evidence=miss.why.evidence,
            who=GATEWAY if (remedy := broken.get(call.id)) else CASES[miss.why.case].who,
            lost_tokens=miss.lost,
            written_tokens=call.write,
            extra_usd=extra_usd,
            double_write=miss.after_rewrite,
            remedy=remedy or _remedy(call, miss, transcript, ledger, book),
            label=transcript.label,
        )
        for call, miss, transcript, extra_usd in map(astuple, misses)
    ]


def misses_by_label(rows: list[MissRow]) -> list[LabelMisses]:
    """Empty unless one of them has a label."""
    groups = defaultdict(list)
    for row in rows if any(row.label for row in rows) else ():
        groups[row.label or NO_LABEL].append(row)
    totals = []
    for name, group in groups.items():
        priced = [row.extra_usd for row in group if row.extra_usd is not None]
        totals.append(LabelMisses(name, len(group), sum(r.lost_tokens for r in group), sum(priced) if priced else None))
    return sorted(totals, key=lambda total: (total.extra_usd or 0, total.lost_tokens), reverse=True)


def without_file_names(why: Explanation) -> Explanation:
    """Evidence can name the instruction file that changed. Only the names that the client itself uses may be shared."""
    found = NAMED_FILE.search(why.evidence)
    if not found or found[1] in STANDARD_FILES:
        return why
    hidden = "an instruction file"
    return replace(why, evidence=why.evidence.replace(found[1], hidden), name=why.name.replace(found[1], hidden))


def call_rows(transcript: Transcript, book: PriceBook) -> Iterator[CallRow]:
    """A side pass, such as an advisor's, is a row of its own, so that the columns sum to the totals."""
    gaps = {c.id: round(c.started - p.started, 3) for p, c in transcript.pairs() if p.started and c.started}
    project = transcript.project
    for call in transcript.calls:
        for part in (call, *call.side_passes):
            own, rates = part is call, book.for_call(part)
            miss = transcript.misses.get(call.id) if own else None
            yield CallRow(
                message_id=call.id,
                session_id=transcript.session_id,
                project=project,
                thread="subagent" if transcript.is_subagent or call.thread else "main",
                pass_=part.pass_kind,
                at=utc_time(call.at),
                model=part.model,
                client_version=call.version,
                ttl_seconds=part.ttl or None,
                gap_seconds=gaps.get(call.id) if own else None,
                input_tokens=part.input,
                cache_write_tokens=part.write,
                cache_write_1h_tokens=part.write_1h,
                cache_read_tokens=part.read,
                output_tokens=part.output,
                context_tokens=part.context,
                cost_usd=round(rates.call_cost(part), 8) if rates else None,
                write_kind="miss" if miss else ordinary_cause(part),
                miss_cause=miss.cause if miss else None,
                lost_tokens=miss.lost if miss else 0,
                extra_usd=_extra_usd(call, miss, book) if miss else None,
                label=transcript.label,
                agent=transcript.agent or call.thread,
                started_at=utc_time(call.started),
                flags=words_of(part.marks | DOUBLE_WRITE_FLAG * bool(miss and miss.after_rewrite)),
                miss_case=miss.why.case if miss else None,
                miss_evidence=miss.why.evidence if miss else None,
                miss_subject=miss.why.name if miss else None,
            )
