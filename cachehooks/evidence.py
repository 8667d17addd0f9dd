"""Fetches from the files what `cache.misses` needs to give a cause. Hooks, ledger and diff all explain a miss here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cachehooks.cache import misses
from cachehooks.cache.misses import Explanation, Miss
from cachehooks.cache.prefix import Change, compare_requests
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call, with_previous
from cachehooks.transcript.lineage import Lineage
from cachehooks.transcript.requests import RequestLog, RowsUnusable

DOUBLE_WRITE_SECONDS = 600


def request_changes(
    previous: Call, call: Call, before: RequestLog, after: RequestLog, to_first_break: bool = False
) -> list[Change] | None:
    """None where the request rows cannot tell."""
    if not (previous.request and call.request):
        return None
    changes = []
    try:
        for change in compare_requests(before.request(previous.request), after.request(call.request)):
            changes.append(change)
            if to_first_break and change.breaks_cache:
                break
    except (RowsUnusable, OSError, RecursionError):
        return changes if any(change.breaks_cache for change in changes) else None
    return changes


def explain(previous: Call, call: Call, lineage: Lineage) -> Explanation:
    if plain_to_see := misses.from_calls(previous, call):
        return plain_to_see
    if lineage.forks_between(previous, call):
        call.marks |= marks.RESUMED
    changes = request_changes(previous, call, lineage.requests(previous), lineage.requests(call), to_first_break=True)
    return misses.from_rows(previous, call) if changes is None else misses.from_requests(previous, call, changes)


def find_misses(calls: Iterable[Call], lineage: Lineage, known: Iterable[Miss] = ()) -> Iterator[Miss]:
    """The misses among one transcript's calls; those in `known` are not explained again."""
    explained = {miss.call_id: (miss.cause, miss.evidence) for miss in known}
    rewritten_at: dict[str, float] = {}
    for previous, call in with_previous(calls):
        if lost := misses.lost_tokens(previous, call):
            cause, evidence = explained.get(call.id) or explain(previous, call, lineage)
            recent = call.started - rewritten_at.get(call.thread, 0) <= DOUBLE_WRITE_SECONDS
            yield Miss(call.id, lost, cause, evidence, recent and cause == "prune")
            if lost > call.first_read:
                rewritten_at[call.thread] = call.started
