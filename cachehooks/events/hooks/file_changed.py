"""FileChanged: shows the idle alert when the timer rings."""

from __future__ import annotations

import os
import time
from typing import Any

from cachehooks.events.event import Event, say
from cachehooks.live.outlook import current_outlook, due_alert


def is_our_tick(event: Event) -> bool:
    return os.path.realpath(event.text("file_path")) == os.path.realpath(event.state.tick_path)


def handle(event: Event) -> dict[str, Any]:
    if not is_our_tick(event):
        return {}
    outlook = current_outlook(event.state, event.transcript, exact=True)
    alert = due_alert(event.state, outlook, time.time())
    if not alert or not event.state.memos.claim(f"alerted-{outlook['gap']}"):
        return {}
    from cachehooks.live.naming import session_name
    from cachehooks.live.notify import terminal_sequence

    name = session_name(os.environ.get("CLAUDE_PROJECT_DIR") or event.text("cwd"), event.transcript)
    toast = {} if event.bridge else say(f"{alert} [{name}]")  # the hooks module shows a lasting line instead
    return {**toast, "terminalSequence": terminal_sequence(name, alert)}
