"""The breakdown's best finding, for the report, which must stay much cheaper than a breakdown.

A small history is broken down on the spot. For a large one, the report quotes what `context` last found.
"""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Sequence
from typing import Optional

import msgspec

from cachehooks.breakdown.figures import Breakdown, Finding
from cachehooks.ledger.advice import SMALLEST_SHARE
from cachehooks.ledger.figures import Advice, Summary
from cachehooks.ledger.load import EVERYTHING, Ledger
from cachehooks.pricing.book import PriceBook
from cachehooks.system import files
from cachehooks.system.paths import state_path
from cachehooks.text import local_time
from cachehooks.transcript.find import resolve

SMALL_HISTORY_BYTES = 32 * 2**20
REMEMBERED_SECONDS = 7 * 86_400
POINTER = "`cachehooks context` shows which files, tools and servers these tokens went on."


def _best(breakdown: Breakdown) -> Finding | None:
    """The report has its own word on long histories as a whole."""
    return next((finding for finding in breakdown.advice if finding.cause != "kind"), None)


class Remembered(msgspec.Struct):
    at: float
    finding: Optional[Finding]


class Memory:
    """One for each question: its paths, project and prices. A stretch of time moves on, so it has none."""

    def __init__(self, ledger: Ledger, paths: Sequence[str], price_as: str | None, now: float) -> None:
        question = ascii((sorted(map(resolve, paths)), ledger.scope.project, price_as))
        is_lasting = ledger.scope._replace(project="") == EVERYTHING
        self._path = state_path("index", f"finding-{zlib.crc32(question.encode()):08x}") if is_lasting else ""
        self._now = now

    def keep(self, breakdown: Breakdown) -> None:
        if self._path:
            with contextlib.suppress(OSError):
                files.write_object(self._path, msgspec.to_builtins(Remembered(self._now, _best(breakdown))))

    def recall(self) -> Finding | None:
        try:
            stored = msgspec.convert(files.read_object(self._path), Remembered)
        except msgspec.ValidationError:
            return None
        if not (stored.finding and 0 <= self._now - stored.at < REMEMBERED_SECONDS):
            return None
        stored.finding.text += f" (From `cachehooks context` on {local_time(stored.at, '%Y-%m-%d')}.)"
        return stored.finding


def _find(ledger: Ledger, book: PriceBook, memory: Memory) -> Finding | None:
    transcripts = [transcript for transcript in ledger.transcripts if not transcript.is_export]
    if sum(transcript.stamp[0] for transcript in transcripts) > SMALL_HISTORY_BYTES:
        return memory.recall()
    from cachehooks.breakdown.charges import charge_ledger
    from cachehooks.breakdown.summary import summarise_charges

    return _best(summarise_charges(charge_ledger(ledger._replace(transcripts=transcripts), book)))


def add_headline(summary: Summary, ledger: Ledger, book: PriceBook, memory: Memory) -> None:
    """It can name a path, so a summary with it is for the user's own terminal."""
    finding = _find(ledger, book, memory)
    if finding is None or (finding.cost_usd or 0) < SMALLEST_SHARE * (summary.totals.cost_usd or 0):
        return
    saved = finding.cost_usd if finding.avoidable else None
    remedies = [*summary.remedies, Advice(finding.cause, "you", saved, 0, finding.text)]
    summary.remedies = sorted(remedies, key=lambda item: -(item.saved_usd or 0))
    summary.advice = [item.text for item in summary.broken_caching] + [item.text for item in summary.remedies]
