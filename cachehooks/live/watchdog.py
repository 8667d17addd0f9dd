"""Makes sure that a session has exactly one timer."""

from __future__ import annotations

import os

from cachehooks import __version__
from cachehooks.live.notes import SessionNotes
from cachehooks.state.logs import log_error
from cachehooks.system.processes import end, identify, is_running, launch_command, start_detached

LOCK_SECONDS = 10


def _has_timer(notes: SessionNotes) -> bool:
    """One from before an update in place does not count."""
    return is_running(notes.memos.timer.read()) and notes.memos.timer_version.read() == __version__


def ensure_timer(notes: SessionNotes) -> None:
    if not _has_timer(notes):
        start_detached(launch_command(__name__, notes.id))


def main(session_id: str) -> None:
    """Starts the timer from a process of its own: filelock would slow a hook, and add 7 MB to the timer."""
    from filelock import FileLock

    notes = SessionNotes(session_id)
    try:
        with FileLock(os.path.join(notes.folder, "timer.lock"), timeout=LOCK_SECONDS, mode=0o600):
            if not _has_timer(notes):
                end(notes.memos.timer.take())
                notes.memos.timer_version.write(__version__)  # where a timer cannot be recorded, none is started
                pid = start_detached(launch_command("cachehooks.live.timer", session_id))
                notes.memos.timer.write(identify(pid))
    except Exception as error:
        log_error("timer", error)
