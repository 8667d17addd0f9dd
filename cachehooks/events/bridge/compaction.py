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
from cachehooks.transcript.session import TOOL_RESULT, Item


def handle(event: Event) -> BridgeReply:
    request = msgspec.convert(event.fields, CompactRequest)
    order, held = request["order"], set(request["rows"])
    situation = Situation(event.notes, event.transcript, event.now)
    situation.items = [item for item in situation.items if item.row in held]
    if order["chosen"]:
        cleared = clearing.to_trim(situation.items, situation.settings.trim)
    elif (action := situation.next_action) and action.kind == order["do"] and action.at <= event.now:
        cleared = list(action.clears)
    else:
        return _skip(situation, order, f"left the history alone: the cache is now {situation.cache_state}")
    if order["do"] == "compact":
        return {"summarise": True}
    if not cleared:
        return _skip(situation, order, "found no tool result that is safe to clear")
    return _trim(situation, cleared, order["then"])


def _skip(situation: Situation, order: Order, why: str) -> BridgeReply:
    if order["gap"] == situation.clock.gap:
        note_failure(situation, order["do"])
    return {"skip": f"cachehooks {why}."}


def _trim(situation: Situation, cleared: list[Item], then: str) -> BridgeReply:
    results = [item for item in cleared if item.kind == TOOL_RESULT]
    thinking = [item for item in cleared if item.kind != TOOL_RESULT]
    replace, context = placeholders(results, situation.transcript), situation.stakes.context
    freed = min(context, clearing.freed_by(cleared))
    dropped = f", with the {tokens(clearing.freed_by(thinking))} tokens of thinking bound to them" if thinking else ""
    outcome = (
        f"Trimmed {counted(len(results), 'tool result')} with no request: {tokens(context)} tokens down to "
        f"about {tokens(context - freed)}{dropped}. Claude can read the originals again. {then}"
    )
    write_receipt(situation, "trim", situation.now, {}, freed)
    situation.notes.memos.trim_outcome.write(outcome.strip())
    if call := situation.clock.call:
        situation.notes.facts.trimmed.write({"after_call": call.id, "context": context - freed})
    return {"replace": replace, "remove": [item.row for item in thinking]}
