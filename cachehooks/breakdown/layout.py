"""Fits a session's items to its usage, so that at every call they add up to the context."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from cachehooks.cache.clock import LARGEST_PREFIX
from cachehooks.transcript import calls as marks
from cachehooks.transcript.session import NEVER, PREFIX, Item, Session
from cachehooks.transcript.sizes import bytes_per_token

# How far tokens per byte can differ from the usual ratio. Beyond it, the call sent something that no row shows.
LEAST_FACTOR, LARGEST_FACTOR = 0.4, 1.6
ROUNDING_TOKENS = 2


class Layout(NamedTuple):
    """Both lists are in the order of the request. An item is sent by the calls from `entered` to before `left`."""

    prefix: list[Item]
    history: list[Item]


def lay_out(session: Session) -> Layout:
    """Sizes what no growth measures: the prefix, and what a history starts with. It changes the session's items."""
    calls, definitions = session.calls, session.definitions
    count = len(calls)
    for item in definitions:
        item.tokens = item.tokens or round(item.length / bytes_per_token(calls[min(item.entered, count - 1)].model))
    openings: dict[int, list[Item]] = {n: [] for n, call in enumerate(calls) if not n or call.marks & marks.COMPACTED}
    prefix, history = [], []
    for item in session.items:
        if item.left > count:
            item.left = count
        if item.left > item.entered:
            if item.entered in openings:
                openings[item.entered].append(item)
                if item.kind == PREFIX:
                    prefix.append(item)
                    continue
            history.append(item)
    head = _fit_head(definitions, openings.pop(0), calls[0].first_context)
    for number, items in openings.items():
        standing = sum(item.tokens for item in head if item.entered <= number < item.left)
        _scale(items, _factor(calls[number].first_context - standing, items))
    for item in head:
        item.left = min(item.left, count)
    return Layout([item for item in head if item.left > item.entered] + prefix, history)


def _fit_head(definitions: list[Item], opening: list[Item], context: int) -> list[Item]:
    """The tools and system prompt. Beyond what request rows list, they are what the first call's items leave over."""
    listed_from = definitions[0].entered if definitions else NEVER
    first = [item for item in definitions if item.entered == listed_from]
    if listed_from == 0 and first[0].length:  # the client's own figures have none, and a scale of their own
        _scale([*definitions, *opening], _factor(context, [*first, *opening]))
        listed = sum(item.tokens for item in first)
        rest = min(LARGEST_PREFIX, context - sum(item.tokens for item in opening)) - listed
        return [Item(PREFIX, 0, 0, NEVER, rest), *definitions] if rest > ROUNDING_TOKENS else definitions
    rest = min(LARGEST_PREFIX, max(0, context - sum(item.tokens for item in opening)))
    _scale(definitions, _factor(rest, first))
    return [Item(PREFIX, 0, 0, listed_from, rest), *definitions]


def _factor(measured: int, items: list[Item]) -> float:
    factor = measured / max(1, sum(item.tokens for item in items))
    return factor if LEAST_FACTOR <= factor <= LARGEST_FACTOR else 1


def _scale(items: list[Item], factor: float) -> None:
    """Rounds the running sum, so that the errors do not add up."""
    exact, given = 0.0, 0
    for item in items:
        exact += item.tokens * factor
        item.tokens = round(exact) - given
        given += item.tokens


def sizes_by_call(items: Iterable[Item], count: int) -> array[int]:
    steps = array("q", [0]) * (count + 1)
    for item in items:
        steps[item.entered] += item.tokens
        steps[item.left] -= item.tokens
    return array("q", accumulate(steps[:count]))


def fit(context: int, prefix: int, history: int) -> tuple[int, int, int]:
    """The context as prefix, history and unplaced tokens. Where the items exceed it, some left without a trace."""
    if prefix + history <= context:
        return prefix, history, context - prefix - history
    return (prefix, context - prefix, 0) if prefix < context else (context, 0, 0)
