"""FileChanged: shows the idle alert when the timer rings."""

from __future__ import annotations

import os

from cachehooks.events.event import Event, say
from cachehooks.live.current import current_outlook
from cachehooks.live.outlook import TEST_ALERT, due_alert
from cachehooks.system.host import TERMINAL, current_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cachehooks.events.wire import HookReply


def handle(event: Event) -> HookReply:
    if not event.is_our_tick():
        return {}
    notes = event.notes
    outlook = current_outlook(notes, event.transcript, event.now, exact=True)
    alert = due_alert(notes, outlook, event.now)
    if notes.memos.test_alert.is_set():
        notes.memos.test_alert.drop()
        return _notify(event, TEST_ALERT, is_test=True)
    return _notify(event, alert, is_test=False) if alert and notes.memos.alerted[outlook["lifetime"]].claim() else {}


def _notify(event: Event, alert: str, is_test: bool) -> HookReply:
    if current_host() != TERMINAL:  # the timer has notified the desktop
        return {}
    from cachehooks.live.naming import session_name
    from cachehooks.live.notify import deliver
    from cachehooks.system.client_settings import ClientSettings

    project = os.environ.get("CLAUDE_PROJECT_DIR") or event.text("cwd")
    name, shown = session_name(project, event.transcript), ""
    delivery = deliver(name, alert, ClientSettings(project).notification_channel(), event.text("cachehooks_channel"))
    if is_test:
        shown = f"cachehooks sent a test alert to {delivery.route}."
    elif not event.bridge:  # the hooks module shows a lasting line instead
        shown = f"{alert} [{name}]"
    return {**say(shown), "terminalSequence": delivery.sequence} if delivery.sequence else say(shown)
