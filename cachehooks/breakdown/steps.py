"""One session, call by call: what each call cost, and what it was the first to send."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from msgspec import Struct

from cachehooks.breakdown.things import Thing
from cachehooks.breakdown.timeline import timeline_of
from cachehooks.ledger.figures import CallRow
from cachehooks.ledger.listings import call_rows
from cachehooks.ledger.load import Transcript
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


def steps_of(transcript: Transcript, book: PriceBook) -> list[Step]:
    entered: dict[str, Counter[Thing]] = {}
    for timeline in map(timeline_of, transcript.sessions().values()):
        entered.update(zip((call.id for call in timeline.calls), timeline.entered))
    steps, number = [], 0
    for row in call_rows(transcript, book):
        things = entered[row.message_id].most_common() if row.pass_ == "message" else []
        number += row.pass_ == "message"
        steps.append(Step(number, row, [Entered(*thing, tokens) for thing, tokens in things if tokens]))
    return steps
