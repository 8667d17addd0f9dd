"""Fetches from the files what `cache.causes` needs to give a cause. Hooks, ledger and diff all explain a miss here."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from cachehooks.cache import causes, misses
from cachehooks.cache.health import Failure, find_failures
from cachehooks.cache.misses import Explanation, Miss
from cachehooks.cache.prefix import Change, compare_requests, respelled_message
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call, with_previous
from cachehooks.transcript.lineage import Lineage
from cachehooks.transcript.requests import RequestLog, RowsUnusable
from cachehooks.transcript.tail import calls_since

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
    if plain_to_see := causes.from_calls(previous, call):
        return plain_to_see
    if lineage.forks_between(previous, call):
        call.marks |= marks.RESUMED
    before, after = lineage.requests(previous), lineage.requests(call)
    changes, respelled = request_changes(previous, call, before, after, to_first_break=True), ""
    if changes is None:
        return causes.from_rows(previous, call)
    if call.server_reason == "messages_changed":
        with contextlib.suppress(RowsUnusable, OSError):
            respelled = respelled_message(before.request(previous.request), after.request(call.request))
    return causes.from_requests(previous, call, changes, respelled)


def find_misses(calls: Iterable[Call], lineage: Lineage, known: Iterable[Miss] = ()) -> Iterator[Miss]:
    """The misses among one transcript's calls; those in `known` are not explained again."""
    explained = {miss.call_id: miss.why for miss in known}
    rewritten_at: dict[str, float] = {}
    last_switch: dict[str, tuple[str, Explanation]] = {}  # the model that was left, and why
    for previous, call in with_previous(calls):
        if lost := misses.lost_tokens(previous, call):
            why = explained.get(call.id) or explain(previous, call, lineage)
            if why.cause == "model_switch":
                left, earlier = last_switch.get(call.thread, ("", why))
                if why.case == "other_switch" and left == call.model and earlier.case in ("command_model", "fallback"):
                    why = Explanation(why.cause, earlier.case, f"{why.evidence}, on the way back", earlier.name)
                last_switch[call.thread] = previous.model, why
            recent = call.started - rewritten_at.get(call.thread, 0) <= DOUBLE_WRITE_SECONDS
            yield Miss(call.id, lost, why, call.started - previous.started, recent and why.cause == "prune")
            if lost > call.first_read:
                rewritten_at[call.thread] = call.started


def session_failures(path: str, since: float) -> list[tuple[Failure, Call]]:
    """The calls of one session's main thread in which caching did not work."""
    calls = calls_since(path, since)
    found = {miss.call_id: miss for miss in find_misses(calls, Lineage(path, elders=()))}
    by_id = {call.id: call for call in calls}
    return [(failure, by_id[failure.call_id]) for failure in find_failures(calls, found)]
