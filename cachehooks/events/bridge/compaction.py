"""A queued trim or compaction has reached its turn. Unless the user chose it, the planner must still want it."""

from __future__ import annotations

import msgspec

from cachehooks.events.bridge.placeholders import placeholders
from cachehooks.events.event import Event
from cachehooks.events.wire import BridgeReply, CompactRequest, Order
from cachehooks.live.records import note_failure, write_receipt
from cachehooks.live.situation import Situation
from cachehooks.policy import clearing
from cachehooks.text import counted, tokens
from cachehooks.transcript.session import Item


def handle(event: Event) -> BridgeReply:
    request = msgspec.convert(event.fields, CompactRequest)
    order, held = request["order"], set(request["rows"])
    situation = Situation(event.notes, event.transcript, event.now)
    situation.results = [result for result in situation.results if result.row in held]
    if order["chosen"]:
        results = clearing.to_trim(situation.results, situation.settings.trim)
    elif (action := situation.next_action) and action.kind == order["do"] and action.at <= event.now:
        results = list(action.clears)
    else:
        return _skip(situation, order, f"left the history alone: the cache is now {situation.cache_state}")
    if order["do"] == "compact":
        return {"summarise": True}
    if not results:
        return _skip(situation, order, "found no tool result that is safe to clear")
    return _trim(situation, results, order["then"])


def _skip(situation: Situation, order: Order, why: str) -> BridgeReply:
    if order["gap"] == situation.clock.gap:
        note_failure(situation, order["do"])
    return {"skip": f"cachehooks {why}."}


def _trim(situation: Situation, results: list[Item], then: str) -> BridgeReply:
    replace, context = placeholders(results, situation.transcript), situation.stakes.context
    freed = min(context, clearing.freed_by(results))
    outcome = (
        f"Trimmed {counted(len(results), 'tool result')} with no request: {tokens(context)} tokens down to "
        f"about {tokens(context - freed)}. The originals stay in the transcript. {then}"
    )
    write_receipt(situation, "trim", situation.now, {}, freed)
    situation.notes.memos.trim_outcome.write(outcome.strip())
    if call := situation.clock.call:
        situation.notes.facts.trimmed.write({"after_call": call.id, "context": context - freed})
    return {"replace": replace}
