"""A ping or a summary has run: records what it cost, says so in a line, and checks that a ping read the cache."""

from __future__ import annotations

import msgspec

from cachehooks.cache.misses import is_loss
from cachehooks.cache.stakes import SUMMARY_TOKENS
from cachehooks.events.effects import show
from cachehooks.events.event import Event
from cachehooks.events.wire import BridgeReply, Order, SpentRequest
from cachehooks.live import action_lines
from cachehooks.live.loops import pause_in_turn
from cachehooks.live.records import note_failure, note_ping, write_receipt
from cachehooks.live.situation import Situation

READ = "cache_read_input_tokens"


def handle(event: Event) -> BridgeReply:
    request = msgspec.convert(event.fields, SpentRequest)
    order, notes = request.order, event.notes
    usage = {name: count for name, count in request.usage.items() if isinstance(count, int)}
    situation = Situation(notes, event.transcript, event.now)
    pause = pause_in_turn(situation, order["agent"])
    if order["do"] == "compact" and not (request.failed or any(usage.values())):  # one made ahead reports none
        usage = {READ: order["context"], "output_tokens": SUMMARY_TOKENS}
    if any(usage.values()):
        write_receipt(notes, pause.clock.call, order["do"], order["at"], usage)
    if order["do"] == "compact" and not order["agent"]:
        notes.memos.own_compaction.drop()
    is_same_gap, line = order["gap"] == situation.clock.gap, ""
    if request.failed and is_same_gap and not order["mid_turn"]:
        note_failure(situation, order["do"])
        notes.memos.active.drop()
    elif order["do"] == "ping" and is_same_gap:
        line = _check_ping(situation, order, usage.get(READ, 0))
    elif order["do"] == "compact" and not request.failed and order["policy"] != "dialog":
        where = "a subagent" if order["agent"] else "in mid-turn" if order["mid_turn"] else ""
        line = action_lines.compacted(pause.stakes._replace(context=order["context"]), order["policy"], where, usage)
    return {"effects": show(line)}


def _check_ping(situation: Situation, order: Order, read: int) -> str:
    call, facts = situation.clock.call, situation.notes.facts
    if call is None:
        return ""
    cached = min(call.cached, situation.stakes.context)
    if is_loss(cached - read, cached):
        facts.keep_until.write(0)
        facts.away.drop()
        note_failure(situation, "compact")  # it would not be warm either
        return "Keep-warm is off for this session: the last ping did not read the cache."
    note_ping(situation, order["at"] - call.started)
    return action_lines.pinged(situation.stakes, order["at"])
