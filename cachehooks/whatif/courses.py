"""A thread's cost and context, call by call, under a set of policies on today's client."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from cachehooks.ledger.sums import NO_TOKENS
from cachehooks.ledger.transcript import Transcript
from cachehooks.pricing.book import PriceBook
from cachehooks.whatif.policies import CLIENT_ALONE, Parameters
from cachehooks.whatif.replay import Replay, Taken
from cachehooks.whatif.steps import Step, scripts


class Point(NamedTuple):
    call_id: str
    usd: float  # with any action before it; the last call's has those after it too
    context: int


class Course(NamedTuple):
    thread: str  # as `Call.thread`
    points: list[Point]  # one per own call
    actions: list[tuple[str, Taken]]  # each with the id of the call before it


def courses(
    transcript: Transcript, policies: Iterable[str], book: PriceBook, parameters: Parameters
) -> Iterator[Course]:
    for script in scripts([transcript], book, parameters):
        steps: list[Step] = []
        for step in script.steps:  # each hit becomes a step, so that it gets a figure of its own
            steps += [
                replace(step, end=step.number + 1, hits=NO_TOKENS),
                *(script.hit_as_step(n, step.tiers) for n in range(step.number + 1, step.end)),
            ]
        script.steps = steps
        replay, points, paid = Replay(script, CLIENT_ALONE.union(policies), parameters), [], 0.0
        for number, usd, removed in replay.course:
            call = script.calls[number]
            points.append(Point(call.id, usd - paid, max(0, call.context - removed)))
            paid = usd
        points[-1] = points[-1]._replace(usd=points[-1].usd + replay.usd - paid)
        actions = [(script.calls[taken.before_call - 1].id, taken) for taken in replay.taken]
        yield Course(script.calls[0].thread, points, actions)
