"""One thread's context, call by call."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from operator import attrgetter
from typing import NamedTuple

from cachehooks.breakdown.layout import fit, lay_out, sizes_by_call
from cachehooks.breakdown.things import KINDS, PREFIX, UNPLACED, Thing, kind_of, thing_of
from cachehooks.transcript.calls import Call
from cachehooks.transcript.session import Item, Session


class Arrivals:
    """The tokens that each call was the first to send. They are summed when asked for, as there can be very many."""

    def __init__(self, items: list[Item], unplaced: list[int]) -> None:
        self._items, self._unplaced = sorted(items, key=attrgetter("entered")), unplaced
        self._entered = [item.entered for item in self._items]

    def __getitem__(self, number: int) -> Counter[Thing]:
        things = Counter[Thing]()
        for item in self._items[bisect_left(self._entered, number) : bisect_right(self._entered, number)]:
            things[thing_of(item)] += item.tokens
        if (grown := self._unplaced[number] - (self._unplaced[number - 1] if number else 0)) > 0:
            things[Thing(UNPLACED)] = grown
        return things


class Timeline(NamedTuple):
    """Each list has one entry per call."""

    calls: list[Call]
    kinds: dict[str, list[int]]  # the tokens of each kind that occurs, in the order of KINDS; they sum to the context
    entered: Arrivals


def timeline_of(session: Session) -> Timeline:
    """For a session fresh from `Transcript.sessions()`."""
    calls, layout = session.calls, lay_out(session)
    by_kind = defaultdict(list)
    for item in layout.history:
        by_kind[kind_of(item)].append(item)
    sizes = {kind: sizes_by_call(items, len(calls)) for kind, items in by_kind.items()}
    kinds = {kind: [0] * len(calls) for kind in KINDS}
    for number, (call, prefix) in enumerate(zip(calls, sizes_by_call(layout.prefix, len(calls)))):
        weight = sum([size[number] for size in sizes.values()])
        kinds[PREFIX][number], history, kinds[UNPLACED][number] = fit(call.context, prefix, weight)
        for kind, size in sizes.items():
            if size[number]:
                share = history * size[number] // weight
                kinds[kind][number] += share
                history, weight = history - share, weight - size[number]
    entered = Arrivals([*layout.prefix, *layout.history], kinds[UNPLACED])
    return Timeline(calls, {kind: series for kind, series in kinds.items() if any(series)}, entered)
