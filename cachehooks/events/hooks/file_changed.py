"""FileChanged: shows the idle alert when the timer rings."""

from __future__ import annotations

import os

from cachehooks.events.event import Event, say
from cachehooks.live.current import current_outlook
from cachehooks.live.outlook import due_alert

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cachehooks.events.wire import HookReply


def handle(event: Event) -> HookReply:
    if not event.is_our_tick():
        return {}
    outlook = current_outlook(event.notes, event.transcript, event.now, exact=True)
    alert = due_alert(event.notes, outlook, event.now)
    if not alert or not event.notes.memos.alerted[outlook["lifetime"]].claim():
        return {}
    from cachehooks.live.naming import session_name
    from cachehooks.live.notify import terminal_sequence

    name = session_name(os.environ.get("CLAUDE_PROJECT_DIR") or event.text("cwd"), event.transcript)
    toast = say("" if event.bridge else f"{alert} [{name}]")  # the hooks module shows a lasting line instead
    return {**toast, "terminalSequence": terminal_sequence(name, alert)}
