"""One session, call by call: what each call cost, and what it was the first to send."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from cachehooks.breakdown.timeline import timeline_of
from cachehooks.ledger.figures import CallRow
from cachehooks.ledger.listings import call_rows
from cachehooks.ledger.transcript import Transcript
from cachehooks.pricing.book import PriceBook


class Entered(Struct):
    kind: str
    tool: str
    group: str
    name: str
    tokens: int


class Step(NamedTuple):
    number: int  # a side pass has its call's
    row: CallRow
    entered: list[Entered]  # the largest first


def steps_of(transcript: Transcript, book: PriceBook, after: int = 0) -> Iterator[Step]:
    """Those with a number above `after`, one at a time."""
    timelines = {name: timeline_of(session) for name, session in transcript.sessions().items()}
    places = {name: enumerate(timeline.calls) for name, timeline in timelines.items()}
    rows = call_rows(transcript, book)
    for number, call in enumerate(transcript.calls, 1):
        place = next(place for place, other in places[call.thread] if other is call)
        own, *sides = islice(rows, 1 + len(call.side_passes))
        if number > after:
            things = timelines[call.thread].entered[place].most_common()
            yield Step(number, own, [Entered(*thing, tokens) for thing, tokens in things if tokens])
            yield from (Step(number, side, []) for side in sides)
