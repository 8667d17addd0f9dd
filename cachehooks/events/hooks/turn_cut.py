"""StopFailure and Interrupt: the turn is over, though no Stop comes and the transcript may not say so."""

from __future__ import annotations

from cachehooks.events.event import Event
from cachehooks.events.wire import HookReply
from cachehooks.live.refresh import refresh
from cachehooks.live.watchdog import ensure_timer
from cachehooks.system.host import UNATTENDED, current_host


def handle(event: Event) -> HookReply:
    if current_host() != UNATTENDED:
        event.notes.end_turn()
        refresh(event.notes, event.transcript, event.now)
        ensure_timer(event.notes)
    return {}
