"""What the client's environment says about who is there."""

from __future__ import annotations

import os

TERMINAL, APP, UNATTENDED = "terminal", "app", "unattended"
# How a prompt starts that no person typed.
MACHINE_OPENINGS = (
    "<task-notification",
    "<teammate-message",
    "<cross-session-message",
    "<channel ",
    "Another Claude session sent a message",
)


def current_host() -> str:
    entrypoint = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "")
    if entrypoint.startswith("sdk") or os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0":
        return UNATTENDED
    return TERMINAL if entrypoint == "cli" else APP


def client_version() -> str:
    agent, _, rest = os.environ.get("AI_AGENT", "").partition("_")
    return rest.partition("_")[0].replace("-", ".") if agent == "claude-code" else ""


def client_pid() -> int:
    pid = os.environ.get("CLAUDE_PID", "")
    return int(pid) if pid.isdecimal() else 0


def is_on(value: str | None) -> bool:
    return (value or "").lower() in ("1", "true", "yes", "on")
