"""Stop. Where the bridge runs, it has this done once the turn is over, so that nobody waits for it."""

from __future__ import annotations

from cachehooks.events.event import Event, say
from cachehooks.system.host import UNATTENDED, current_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cachehooks.events.wire import HookReply


def handle(event: Event) -> HookReply:
    if current_host() == UNATTENDED or event.fields.get("cachehooks_spared"):
        return {}
    from cachehooks.events.turn_end import after_turn

    return say(after_turn(event))
