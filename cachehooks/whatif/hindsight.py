"""Moves the client's own prunes. It looks ahead, so its savings are upper bounds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from cachehooks.transcript import calls as marks
from cachehooks.whatif.steps import Script, Step


class Moves(NamedTuple):
    removed: Counter[int]  # by call number: the change in tokens that the replay holds less than reality
    spared: set[int]  # the calls whose prune no longer happens


def _segments(script: Script) -> Iterator[list[Step]]:
    """Steps between compactions: a prune cannot move across one."""
    segment: list[Step] = []
    for step in script.steps:
        if step.call.marks & marks.COMPACTED:
            yield segment
            segment = []
        segment.append(step)
    yield segment


def _move(moves: Moves, prune: Step, target: Step, prefix: int) -> None:
    already_gone = sum(tokens for number, tokens in moves.removed.items() if number <= target.number)
    if target.number > prune.number or target.call.context - already_gone - prune.shrunk >= prefix:
        moves.removed[target.number] += prune.shrunk
        moves.removed[prune.number] -= prune.shrunk
        moves.spared.add(prune.number)


def move_prunes(script: Script, to_cold: bool, within_calls: int | None) -> Moves:
    """Each prune goes to the nearest cold call, or else to the first prune of its segment."""
    moves = Moves(Counter(), set())
    for segment in _segments(script):
        prunes = [step for step in segment if step.cause == "prune" and step.shrunk]
        targets = [step for step in segment if step.cause in ("ttl_expiry", "model_switch")] if to_cold else prunes[:1]
        for prune in prunes if targets else ():
            distance, _, target = min((abs(t.number - prune.number), t.number, t) for t in targets)
            if distance and (within_calls is None or distance <= within_calls):
                _move(moves, prune, target, script.prefix)
    return moves
