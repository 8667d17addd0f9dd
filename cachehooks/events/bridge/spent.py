"""A ping or a summary has run: records what it cost, and checks that a ping read the cache."""

from __future__ import annotations

import msgspec

from cachehooks.cache.misses import is_loss
from cachehooks.events.effects import show
from cachehooks.events.event import Event
from cachehooks.events.wire import BridgeReply, SpentRequest
from cachehooks.live.records import note_failure, note_ping, write_receipt
from cachehooks.live.situation import Situation


def handle(event: Event) -> BridgeReply:
    request = msgspec.convert(event.fields, SpentRequest)
    order, usage = request["order"], request["usage"]
    situation = Situation(event.notes, event.transcript, event.now)
    if any(usage.values()):
        write_receipt(situation, order["do"], order["at"], usage)
    call = situation.clock.call
    if call is None or order["gap"] != situation.clock.gap:
        return {}
    if request["failed"]:
        note_failure(situation, order["do"])
        event.notes.memos.active.drop()
    elif order["do"] == "ping":
        cached = min(call.cached, situation.stakes.context)
        if is_loss(cached - usage.get("cache_read_input_tokens", 0), cached):
            event.notes.facts.keep_until.write(0)
            note_failure(situation, "compact")  # it would not be warm either
            return {"effects": show("Keep-warm is off for this session: the last ping did not read the cache.")}
        note_ping(situation, order["at"] - call.started)
    return {}
