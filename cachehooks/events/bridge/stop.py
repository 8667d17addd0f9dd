"""The Stop hook's work, just after the turn."""

from __future__ import annotations

from cachehooks.events.effects import show
from cachehooks.events.event import Event
from cachehooks.events.turn_end import after_turn
from cachehooks.events.wire import BridgeReply
from cachehooks.system.host import UNATTENDED, current_host


def handle(event: Event) -> BridgeReply:
    return {} if current_host() == UNATTENDED else {"effects": show(after_turn(event))}
