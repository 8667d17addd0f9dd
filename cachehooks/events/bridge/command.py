"""A slash command, printed as plain lines."""

from __future__ import annotations

from cachehooks.events.effects import show
from cachehooks.events.event import Event
from cachehooks.events.slash.answer import answer
from cachehooks.events.wire import BridgeReply


def handle(event: Event) -> BridgeReply:
    text, effects = answer(event, event.text("prompt"))
    return {"effects": [*show(text), *effects]}
