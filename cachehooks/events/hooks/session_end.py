"""SessionEnd: lets the timer go, also where the process lives on after /clear."""

from __future__ import annotations

from cachehooks.events.event import Event
from cachehooks.system.processes import client_identity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cachehooks.events.wire import HookReply


def handle(event: Event) -> HookReply:
    event.notes.facts.ended[client_identity()].claim()
    return {}
