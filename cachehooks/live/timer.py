"""One detached process per attended session: it keeps the outlook fresh and rings when something is due."""

from __future__ import annotations

import time
from typing import Any

from cachehooks.live.naming import session_name
from cachehooks.live.notes import SessionState
from cachehooks.live.notify import notify_desktop
from cachehooks.live.outlook import current_outlook, due_actions, due_alert, phase_at
from cachehooks.live.start import Start, is_open, read_start
from cachehooks.state.logs import log_error
from cachehooks.system.host import TERMINAL, UNATTENDED
from cachehooks.transcript.calls import TTL_5M
from cachehooks.transcript.find import changed_at

# Short sleeps against the wall clock: one long sleep would overrun when a laptop is suspended.
POLL_SECONDS = 0.5
WATCHER_READY_SECONDS = 1.0  # the client starts watching only after SessionStart has answered
RING_AGAIN_SECONDS = 3
ORPHAN_SECONDS = 2 * 3600


def main(session_id: str) -> None:
    try:
        run(SessionState(session_id))
    except Exception as error:
        log_error("timer", error)


def run(state: SessionState) -> None:
    born = time.time()
    next_ring = born
    time.sleep(WATCHER_READY_SECONDS)
    while is_open(state, start := read_start(state)) and start.host != UNATTENDED:
        if not start.client and time.time() - max(born, changed_at(start.transcript)) > ORPHAN_SECONDS:
            return
        outlook = current_outlook(state, start.transcript, exact=True)
        now = time.time()
        _alert(state, start, outlook, now)
        if due_actions(state, outlook, now) and now >= next_ring:
            state.ring()
            next_ring = now + RING_AGAIN_SECONDS
        time.sleep(POLL_SECONDS)


def _alert(state: SessionState, start: Start, outlook: dict[str, Any], now: float) -> None:
    gap = outlook["gap"]
    if alert := due_alert(state, outlook, now):
        if state.memos.claim(f"rung-{gap}"):
            if start.host == TERMINAL or start.bridged:
                state.ring()
            if start.host != TERMINAL:
                notify_desktop(session_name(start.project, start.transcript), alert)
    elif outlook["ttl"] == TTL_5M and phase_at(outlook, now)["state"] == "cold" and state.memos.has(f"rung-{gap}"):
        if state.memos.read("active").get("gap") != gap:
            state.facts.claim(f"ignored-{gap}")
