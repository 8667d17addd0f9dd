"""A compaction is about to run. If a policy of ours ordered it, the planner must still want it."""

from __future__ import annotations

import os

import msgspec

from cachehooks.events.bridge.kept_words import words_message
from cachehooks.events.bridge.placeholders import placeholders
from cachehooks.events.event import Event
from cachehooks.events.wire import BridgeReply, CompactRequest, Order
from cachehooks.live.loops import pause_in_turn, transcript_of
from cachehooks.live.records import note_failure, write_receipt
from cachehooks.live.shapes import as_limits
from cachehooks.live.situation import Situation
from cachehooks.policy import clearing, planner
from cachehooks.policy.pause import Action
from cachehooks.policy.switches import SWITCHES
from cachehooks.text import counted, tokens
from cachehooks.transcript.session import TOOL_RESULT, Item
from cachehooks.transcript.words import read_words


def handle(event: Event) -> BridgeReply:
    reply = _decide(event, msgspec.convert(event.fields, CompactRequest))
    return {**reply, "watch": as_limits(planner.AFTER_A_COMPACTION)}


def _decide(event: Event, request: CompactRequest) -> BridgeReply:
    order, held = request.order, set(request.rows)
    situation = Situation(event.notes, event.transcript, event.now, whole_turn=True)
    if order is None:
        return _words(situation, request.agent) if situation.settings.compact_when_due.enabled else {}
    if order["do"] != "compact":
        situation.items = [item for item in situation.items if item.row in held]
    action = _still_wanted(situation, order)
    if order["policy"] in SWITCHES and action is None:
        return _skip(situation, order, f"left the history alone: the cache is now {situation.cache_state}")
    if order["do"] == "compact":
        return _summarise(situation, order)
    cleared = list(action.clears) if action else clearing.to_trim(situation.items, situation.settings.trim)
    if not cleared:
        return _skip(situation, order, "found no tool result that is safe to clear")
    return _trim(situation, cleared, order["then"])


def _still_wanted(situation: Situation, order: Order) -> Action | None:
    if order["policy"] not in SWITCHES:
        return None
    if order["mid_turn"]:
        action = planner.mid_turn_action(pause_in_turn(situation, order["agent"]), situation.settings, situation.now)
    else:
        action = situation.next_action
    return action if action and action.kind == order["do"] and action.at <= situation.now else None


def _words(situation: Situation, agent: str) -> BridgeReply:
    budget, path = situation.settings.compact_when_due.words_tokens, transcript_of(situation.transcript, agent)
    if not (budget and situation.client.edits and os.path.isfile(path) and (said := read_words(path, bool(agent)))):
        return {}
    return {"words": words_message(said, budget, situation.transcript, agent)}


def _summarise(situation: Situation, order: Order) -> BridgeReply:
    """The dialog's choice is a plain /compact, as by default the model is sent nothing."""
    if order["policy"] == "dialog":
        return {"summarise": True}
    reply = _words(situation, order["agent"])
    if not order["agent"]:
        situation.notes.memos.own_compaction.claim()
    return {**reply, "summarise": True}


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
    write_receipt(situation.notes, situation.clock.call, "trim", situation.now, {}, freed)
    situation.notes.memos.trim_outcome.write(outcome.strip())
    if call := situation.clock.call:
        situation.notes.facts.trimmed.write({"after_call": call.id, "context": context - freed})
    return {"replace": replace, "remove": [item.row for item in thinking]}
