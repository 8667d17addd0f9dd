"""SubagentStop with no agent type: /btw, a recap or a prompt suggestion has read the cache, and left no row."""

from __future__ import annotations

from cachehooks.events.event import Event
from cachehooks.system.host import UNATTENDED, current_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cachehooks.events.wire import HookReply


def handle(event: Event) -> HookReply:
    if event.text("agent_type") or current_host() == UNATTENDED:
        return {}
    from cachehooks.live.records import note_side_request
    from cachehooks.live.situation import Situation

    situation = Situation(event.notes, event.transcript, event.now)
    # While agents run, it may have been a summary of one of them, which reads that agent's cache.
    is_ours = not (event.fields.get("background_tasks") or situation.clock.awaits_tool)
    note_side_request(situation, event.now, is_ours)
    return {}
