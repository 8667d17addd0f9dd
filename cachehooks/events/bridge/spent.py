"""A ping or a summary has run: records what it cost, and checks that a ping read the cache."""

from __future__ import annotations

from typing import Any

from cachehooks.cache.misses import is_loss
from cachehooks.events.effects import show
from cachehooks.events.event import Event
from cachehooks.live.situation import Situation
from cachehooks.state.receipts import RECEIPTS, Receipt


def write_receipt(situation: Situation, action: str, at: float, usage: dict[str, int], cleared: int = 0) -> None:
    if call := situation.clock.call:
        receipt = Receipt(
            action=action,
            at=at,
            after_call=call.id,
            model=call.model,
            context_tokens=call.context + call.output,
            cleared_tokens=cleared,
            input_tokens=usage.get("input_tokens") or 0,
            write_tokens=usage.get("cache_creation_input_tokens") or 0,
            read_tokens=usage.get("cache_read_input_tokens") or 0,
            output_tokens=usage.get("output_tokens") or 0,
        )
        RECEIPTS.add(situation.state.id, receipt)


def handle(event: Event) -> dict[str, Any]:
    order, usage = event.fields["order"], event.fields.get("usage") or {}
    situation = Situation(event.state, event.transcript)
    at = order.get("at", situation.now)
    if usage:
        write_receipt(situation, order["do"], at, usage)
    call = situation.clock.call
    if order["do"] != "ping" or call is None or order["gap"] != situation.clock.gap:
        return {}
    hit = not is_loss(call.cached - (usage.get("cache_read_input_tokens") or 0), call.cached)
    count, renewed_at = situation.pings.get("count", 0) + 1, at if hit else situation.pings.get("at")
    event.state.facts.write("pings", gap=order["gap"], count=count, at=renewed_at)
    if hit:
        return {}
    event.state.facts.write("keep", until=0)
    return {"effects": show("Keep-warm is off for this session: the last ping did not read the cache.")}
