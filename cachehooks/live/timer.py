"""One detached process per attended session: it keeps the outlook fresh and rings when something is due."""

from __future__ import annotations

import time

from cachehooks.live.current import current_outlook
from cachehooks.live.naming import session_name
from cachehooks.live.notes import SessionNotes
from cachehooks.live.notify import notify_desktop
from cachehooks.live.outlook import due_action, due_alert, phase_at
from cachehooks.live.shapes import Outlook
from cachehooks.live.start import Start, is_open, read_start
from cachehooks.state.logs import log_error
from cachehooks.system.client_status import client_status, may_be_the_rewind_menu
from cachehooks.system.host import TERMINAL, UNATTENDED
from cachehooks.system.versions import supports
from cachehooks.transcript.calls import TTL_5M
from cachehooks.transcript.find import changed_at

# Short sleeps against the wall clock: one long sleep would overrun when a laptop is suspended.
POLL_SECONDS = 0.5
WATCHER_READY_SECONDS = 1.0  # the client starts watching only after SessionStart has answered
RING_AGAIN_SECONDS = 3
ORPHAN_SECONDS = 2 * 3600


def main(session_id: str) -> None:
    try:
        run(SessionNotes(session_id))
    except Exception as error:
        log_error("timer", error)


def run(notes: SessionNotes) -> None:
    born = time.time()
    next_ring, has_failed = born, False
    time.sleep(WATCHER_READY_SECONDS)
    while is_open(notes, start := read_start(notes)) and start.host != UNATTENDED:
        now = time.time()
        if not start.client and now - max(born, changed_at(start.transcript)) > ORPHAN_SECONDS:
            return
        try:
            if look(notes, start, now) and now >= next_ring:
                notes.ring()
                next_ring = now + RING_AGAIN_SECONDS
        except OSError as error:  # as when Windows holds a file for a while
            if not has_failed:
                log_error("timer", error)
            has_failed = True
        time.sleep(POLL_SECONDS)


def _watch_client(notes: SessionNotes, start: Start, outlook: Outlook) -> None:
    """Stands in for the events that some clients lack."""
    if start.bridged and supports(start.version, "rewind event"):
        return
    is_under_way = notes.memos.active.is_set() or outlook["awaits_reply"] or outlook["awaits_tool"]
    status = client_status(start.pid)
    if status.is_idle and is_under_way and changed_at(notes.memos.active.path) < status.since:
        notes.end_turn()
    elif status.shows_dialog and not is_under_way and may_be_the_rewind_menu(status, notes.id):
        notes.facts.maybe_rewound[outlook["gap"]].claim()


def look(notes: SessionNotes, start: Start, now: float) -> bool:
    """Gives the alert if it is due. True if an action is."""
    outlook = current_outlook(notes, start.transcript, now, exact=True)
    _watch_client(notes, start, outlook)
    rung = notes.memos.rung[outlook["lifetime"]]
    if alert := due_alert(notes, outlook, now):
        if rung.claim():
            if start.host == TERMINAL or start.bridged:
                notes.ring()
            if start.host != TERMINAL:
                notify_desktop(session_name(start.project, start.transcript), alert)
    elif outlook["ttl"] == TTL_5M and phase_at(outlook, now)["state"] == "cold" and rung.is_set():
        if notes.memos.active.read() != outlook["gap"]:
            notes.facts.ignored_alerts[outlook["lifetime"]].claim()
    return due_action(notes, outlook, now) is not None
