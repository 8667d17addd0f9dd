"""The timer has rung: the alert as a lasting line, and any action that is due."""

from __future__ import annotations

from cachehooks.events.effects import show, start_action
from cachehooks.events.event import Event
from cachehooks.events.wire import BridgeReply, Effect
from cachehooks.live.naming import session_name
from cachehooks.live.notify import heading
from cachehooks.live.outlook import TEST_ALERT, due_action, due_alert, phase_at
from cachehooks.live.refresh import refresh
from cachehooks.system.host import TERMINAL, current_host


def handle(event: Event) -> BridgeReply:
    if not event.is_our_tick():
        return {}
    notes, now = event.notes, event.now
    situation, outlook = refresh(notes, event.transcript, now)
    effects: list[Effect] = []
    if (action := due_action(notes, outlook, now)) and notes.memos.started_actions[action["key"]].claim():
        effects.append(start_action(action["kind"], action["policy"], situation))
    reply = BridgeReply(effects=effects)
    name = session_name(situation.start.project, event.transcript)
    if (alert := due_alert(notes, outlook, now)) and notes.memos.shown[outlook["lifetime"]].claim():
        effects += show(f"{alert} [{name}]")
        if suggestion := phase_at(outlook, now)["suggest"]:
            effects.append({"suggest": suggestion})
    else:
        alert = TEST_ALERT if notes.memos.test_alert.is_set() else ""
    if alert and current_host() == TERMINAL:
        reply["notify"] = {"title": heading(name), "text": alert}
    return reply
