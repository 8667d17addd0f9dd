"""The hooks module has loaded. Dispatch notes that for every message from it, so nothing is left to do."""

from __future__ import annotations

from cachehooks.events.event import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cachehooks.events.wire import BridgeReply


def handle(event: Event) -> BridgeReply:
    return {}
