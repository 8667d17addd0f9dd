"""Makes sure that a session has its timer."""

from __future__ import annotations

from cachehooks.state.session import SessionState
from cachehooks.system.processes import is_running, launch_command, start_detached


def ensure_timer(state: SessionState) -> None:
    if not is_running(state.memos.read("timer").get("process", "")):
        start_detached(launch_command("cachehooks.idle.timer", state.id))
