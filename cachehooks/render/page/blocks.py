"""The page's data, in blocks that the browser parses only when a view needs them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from cachehooks.breakdown.charges import Charges, charge_transcript
from cachehooks.cache.remedies import label_of
from cachehooks.ledger.figures import MissRow
from cachehooks.render import words
from cachehooks.render.layout import when
from cachehooks.render.page import sentences
from cachehooks.render.page.context import context_figures
from cachehooks.render.page.figures import ListedMiss, Overview
from cachehooks.render.page.findings import Findings
from cachehooks.render.page.hours import hours_by_day
from cachehooks.render.page.sessions import listed_session, session_detail
from cachehooks.render.page.slices import DIMENSIONS, Cut, slice_of, whole_cut
from cachehooks.text import plain

RANKED, RANKED_IN_A_SESSION = 100, 8  # rows in each ranking of the context


class Block(NamedTuple):
    key: str  # that of a day, a session and so on is its link
    value: object


def blocks_of(findings: Findings) -> Iterator[Block]:
    ledger, book, summary = findings.ledger, findings.book, findings.summary
    whole = whole_cut(ledger, book, summary.dearest_misses)
    yield Block("all", slice_of("", whole, summary.totals))
    yield Block("overview", _overview(findings))
    yield Block("misses", list(map(_listed_miss, summary.dearest_misses)))
    for day, hours in hours_by_day(ledger, book, summary.dearest_misses).items():
        yield Block(f"hours={day}", hours)
    for dimension in (dimension for dimension in DIMENSIONS if dimension != "session"):
        for name, cut in whole.by(dimension).items():
            if name:
                yield Block(f"{dimension}={name}", slice_of(name, cut, summary.totals))
    yield from _session_blocks(whole.by("session"), findings)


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


def _session_blocks(sessions: dict[str, Cut], findings: Findings) -> Iterator[Block]:
    """One session's items are in memory at a time. Its charges and its saving go on into those of the whole."""
    whole, projects, savings = Charges(), defaultdict[str, Charges](Charges), []
    yield Block("sessions", [listed_session(name, cut) for name, cut in sessions.items()])
    for name, cut in sessions.items():
        charges, detail = Charges(), session_detail(name, cut, findings)
        for transcript in cut.transcripts:
            if not transcript.is_export:
                charge_transcript(transcript, findings.book, charges)
        whole.add(charges)
        projects[plain(cut.transcripts[0].project)].add(charges)
        savings += [detail.saving] if detail.saving and abs(detail.saving.saved_usd) >= 0.005 else []
        yield Block(f"session={name}", detail)
        yield Block(f"context:session={name}", context_figures(charges, findings.with_paths, RANKED_IN_A_SESSION))
    for project, charges in projects.items():
        yield Block(f"context:project={project}", context_figures(charges, findings.with_paths, RANKED))
    yield Block("context:all", context_figures(whole, findings.with_paths, RANKED))
    yield Block("policies", findings.replays.figures(savings))
