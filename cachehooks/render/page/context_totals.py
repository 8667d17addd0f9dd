"""Adds up the context's charges, session by session, for the whole history and for each project and day."""

from __future__ import annotations

from collections import defaultdict
from copy import copy

from cachehooks.breakdown.charges import Charges, charge_transcript
from cachehooks.ledger.sums import day_of
from cachehooks.pricing.book import PriceBook
from cachehooks.render.page.slices import Cut
from cachehooks.text import plain

# By the key of their slice: "all", "project=NAME" or "day=YYYY-MM-DD".
ContextTotals = defaultdict[str, Charges]


def charge_session(session: Cut, book: PriceBook, totals: ContextTotals) -> Charges:
    """Returns the session's own charges, and adds them to the totals."""
    charges, days = Charges(), session.days
    transcripts = [transcript for transcript in session.transcripts if not transcript.is_export]
    for transcript in transcripts:
        charge_transcript(transcript, book, charges)
    totals["all"].add(charges)
    totals[f"project={plain(session.transcripts[0].project)}"].add(charges)
    if len(days) == 1:
        totals[f"day={days[0]}"].add(charges)
        return charges
    for transcript in transcripts:
        by_day = defaultdict(list)
        for call in transcript.calls:
            by_day[day_of(call.at)].append(call)
        for day, calls in by_day.items():
            part = copy(transcript)
            part.keep(calls)
            charge_transcript(part, book, totals[f"day={day}"])
    return charges
