"""The page's data, in blocks that the browser parses only when a view needs them."""

from __future__ import annotations

from collections.abc import Iterator

from cachehooks.cache.remedies import label_of
from cachehooks.ledger.figures import MissRow
from cachehooks.render import words
from cachehooks.render.layout import when
from cachehooks.render.page import sentences
from cachehooks.render.page.figures import ListedMiss, Overview
from cachehooks.render.page.findings import Findings
from cachehooks.render.page.hours import hours_by_day
from cachehooks.render.page.packing import Block, Packer
from cachehooks.render.page.session_blocks import session_blocks
from cachehooks.render.page.sessions import listed_session
from cachehooks.render.page.slices import DIMENSIONS, slice_of, whole_cut
from cachehooks.text import plain


def blocks_of(findings: Findings) -> Iterator[Block]:
    ledger, book, summary = findings.ledger, findings.book, findings.summary
    packer, whole = Packer(), whole_cut(ledger, book, summary.dearest_misses)
    yield packer.block("all", slice_of("", whole, summary.totals))
    yield packer.block("overview", _overview(findings))
    yield packer.block("misses", list(map(_listed_miss, summary.dearest_misses)))
    for day, hours in hours_by_day(ledger, book, summary.dearest_misses).items():
        yield packer.block(f"hours={day}", hours)
    for dimension in (dimension for dimension in DIMENSIONS if dimension != "session"):
        for name, cut in whole.by(dimension).items():
            if name:
                yield packer.block(f"{dimension}={name}", slice_of(name, cut, summary.totals))
    sessions = whole.by("session")
    yield packer.block("sessions", [listed_session(name, cut) for name, cut in sessions.items()])
    yield from session_blocks(sessions, findings, packer)
    yield packer.block("shapes", packer.shapes)


def _overview(findings: Findings) -> Overview:
    summary = findings.summary
    return Overview(
        broken=[plain(finding.text) for finding in summary.broken_caching],
        advice=summary.remedies,
        conclusion=sentences.conclusion(summary),
        writes=summary.writes,
        actions=summary.actions,
        net_saving=words.net_saving(summary.actions),
        context_sentences=words.context_sentences(summary),
        class_labels=words.CLASS_LABELS,
        kind_labels=words.KIND_LABELS,
        with_paths=findings.with_paths,
    )


def _listed_miss(miss: MissRow) -> ListedMiss:
    return ListedMiss(
        id=miss.message_id,
        session=plain(miss.session_id),
        subagent=miss.subagent,
        when=when(miss.at),
        cause=miss.cause,
        label=label_of(miss.cause),
        evidence=plain(miss.evidence),
        remedy=plain(miss.remedy),
        lost=miss.lost_tokens,
        extra_usd=miss.extra_usd,
    )
