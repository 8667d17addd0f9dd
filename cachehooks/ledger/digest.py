"""All that a report needs of one transcript's calls. The index stores it, so a report does not go through them."""

from __future__ import annotations

from array import array
from collections.abc import Container

from msgspec import Struct

from cachehooks.cache.health import Failure
from cachehooks.ledger.small_window import WindowEffect, window_effect
from cachehooks.ledger.sums import CallGroup, group_calls
from cachehooks.system.client_settings import SMALL_WINDOW_TOKENS
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call

NOT_GROWTH = marks.FIRST | marks.COMPACTED | marks.SKILL
CONTEXT_TYPE = "q"


class Digest(Struct, array_like=True, gc=False):
    """It depends on no price and no setting."""

    calls: int
    first: Call
    last: Call
    notable: list[Call]  # those that missed or failed, or wrote for another reason than growth
    groups: list[CallGroup]
    contexts: bytes  # an ascending array of CONTEXT_TYPE
    unfinished_calls: int
    unlogged_compactions: int
    small_window: WindowEffect


def digest_of(calls: list[Call], missed: Container[str], failures: list[Failure], prefix: int) -> Digest:
    failed = {failure.call_id for failure in failures}
    notable = [call for call in calls if call.marks & NOT_GROWTH or call.id in missed or call.id in failed]
    contexts = sorted([call.context for call in calls])
    needs_a_window = contexts[-1] > SMALL_WINDOW_TOKENS and not failures
    return Digest(
        calls=len(calls),
        first=calls[0],
        last=calls[-1],
        notable=notable,
        groups=group_calls(calls),
        contexts=array(CONTEXT_TYPE, contexts).tobytes(),
        unfinished_calls=len([call for call in calls if call.marks & marks.UNFINISHED]),
        unlogged_compactions=sum(call.marks & (marks.COMPACTED | marks.TRIMMED) == marks.COMPACTED for call in notable),
        small_window=window_effect(calls, missed, prefix) if needs_a_window else WindowEffect(),
    )
