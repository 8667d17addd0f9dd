"""A call from the client, and the answers that ordinary hooks give."""

from __future__ import annotations

import os

from cachehooks.live.notes import SessionNotes
from cachehooks.system.payload import Payload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cachehooks.events.wire import HookReply

COMMAND_PREFIX = "/cachehooks:"


class Event(Payload):
    def __init__(self, data: bytes, now: float) -> None:
        super().__init__(data)
        self.now = now
        self.name = self.text("hook_event_name")
        self.notes = SessionNotes(self.session_id)
        self.bridge = "cachehooks_bridge" in self.fields  # added by register.js, with the prompt's origin

    def is_our_tick(self) -> bool:
        return os.path.realpath(self.text("file_path")) == os.path.realpath(self.notes.tick_path)


def say(*lines: str) -> HookReply:
    """Lines for the user that the model never sees."""
    message = "\n".join(line for line in lines if line)
    return {"systemMessage": message} if message else {}


def block(reason: str, echo_prompt: bool) -> HookReply:
    details = {"hookEventName": "UserPromptSubmit", "suppressOriginalPrompt": not echo_prompt}
    return {"decision": "block", "reason": reason, "hookSpecificOutput": details}


def watch_tick(notes: SessionNotes) -> HookReply:
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "watchPaths": [notes.tick_path]}}
