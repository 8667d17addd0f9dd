"""One thread's context, call by call."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

from cachehooks.breakdown.layout import fit, lay_out, sizes_by_call
from cachehooks.breakdown.things import KINDS, PREFIX, UNPLACED, Thing, kind_of, thing_of
from cachehooks.transcript.calls import Call
from cachehooks.transcript.session import Session


class Timeline(NamedTuple):
    """Each list has one entry per call."""

    calls: list[Call]
    kinds: dict[str, list[int]]  # the tokens of each kind that occurs, in the order of KINDS; they sum to the context
    entered: list[Counter[Thing]]  # the tokens that the call was the first to send


def timeline_of(session: Session) -> Timeline:
    """For a session fresh from `Transcript.sessions()`."""
    calls, layout = session.calls, lay_out(session)
    entered, by_kind = [Counter[Thing]() for _ in calls], defaultdict(list)
    for item in (*layout.prefix, *layout.history):
        entered[item.entered][thing_of(item)] += item.tokens
    for item in layout.history:
        by_kind[kind_of(item)].append(item)
    sizes = {kind: sizes_by_call(items, len(calls)) for kind, items in by_kind.items()}
    kinds, unplaced_before = {kind: [0] * len(calls) for kind in KINDS}, 0
    for number, (call, prefix) in enumerate(zip(calls, sizes_by_call(layout.prefix, len(calls)))):
        weight = sum([size[number] for size in sizes.values()])
        kinds[PREFIX][number], history, unplaced = fit(call.context, prefix, weight)
        for kind, size in sizes.items():
            if size[number]:
                share = history * size[number] // weight
                kinds[kind][number] += share
                history, weight = history - share, weight - size[number]
        if unplaced > unplaced_before:
            entered[number][Thing(UNPLACED)] = unplaced - unplaced_before
        kinds[UNPLACED][number] = unplaced_before = unplaced
    return Timeline(calls, {kind: series for kind, series in kinds.items() if any(series)}, entered)
