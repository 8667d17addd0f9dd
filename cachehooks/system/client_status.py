"""What an open client says that it is doing. Older clients tell no hook of an Esc or a rewind, but do write this."""

from __future__ import annotations

import json
import os
from typing import NamedTuple

from cachehooks.system.files import read_object
from cachehooks.system.paths import config_dir

REWIND_COMMANDS = ("/rewind", "/undo", "/checkpoint")
LAST_ENTRIES_BYTES = 16_384
TYPED_WITHIN_SECONDS = 3


class Status(NamedTuple):
    is_idle: bool
    shows_dialog: bool
    since: float


def client_status(pid: str) -> Status:
    fields = read_object(os.path.join(config_dir(), "sessions", f"{pid}.json"))
    since = fields.get("statusUpdatedAt")
    since = since / 1000 if isinstance(since, (int, float)) else 0
    return Status(fields.get("status") == "idle", fields.get("waitingFor") == "dialog open", since)


def may_be_the_rewind_menu(status: Status, session_id: str) -> bool:
    """True unless the dialog answers another command that was just typed; Esc twice opens that menu too."""
    try:
        with open(os.path.join(config_dir(), "history.jsonl"), "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - LAST_ENTRIES_BYTES))
            typed = json.loads([line for line in file if session_id.encode() in line][-1])
        is_recent = abs(status.since - typed["timestamp"] / 1000) < TYPED_WITHIN_SECONDS
        return not is_recent or typed["display"].startswith(REWIND_COMMANDS)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return True
