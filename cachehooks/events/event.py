"""A hook's input and the shapes of its output."""

from __future__ import annotations

import json

from cachehooks.live.notes import SessionState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

COMMAND_PREFIX = "/cachehooks:"


class Event:
    def __init__(self, payload: bytes) -> None:
        self.fields: dict[str, Any] = dict(json.loads(payload.decode("utf-8-sig", "replace")))
        self.name = self.text("hook_event_name")
        self.transcript = self.text("transcript_path")
        self.state = SessionState(self.text("session_id"))
        self.bridge = "cachehooks_bridge" in self.fields  # added by register.js, with the prompt's origin

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    def number(self, key: str) -> float:
        value = self.fields.get(key)
        return value if isinstance(value, (int, float)) else 0


def say(*lines: str) -> dict[str, Any]:
    """Lines for the user that the model never sees."""
    message = "\n".join(line for line in lines if line)
    return {"systemMessage": message} if message else {}


def block(reason: str, echo_prompt: bool) -> dict[str, Any]:
    details = {"hookEventName": "UserPromptSubmit", "suppressOriginalPrompt": not echo_prompt}
    return {"decision": "block", "reason": reason, "hookSpecificOutput": details}


def watch_tick(state: SessionState) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "watchPaths": [state.tick_path]}}
