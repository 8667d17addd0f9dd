"""Stands in for the hooks until the libraries are there, and never keeps the session waiting."""

from __future__ import annotations

import os
import sys
import time
from typing import Any

from cachehooks.events.event import COMMAND_PREFIX, Event, block, say, watch_tick
from cachehooks.system.files import make_private_folder
from cachehooks.system.processes import is_running, start_detached

START_FIELDS = (
    *("hook_event_name", "session_id", "transcript_path", "cwd", "source", "model"),
    *("context_tokens", "seconds_since_last_response", "prompt_cache_likely_expired", "estimated_cache_write_usd"),
)
RETRY_SECONDS = 600
INSTALLING = "cachehooks is installing its libraries. Try again in a few seconds."


def handle(event: Event) -> dict[str, Any]:
    memos = event.state.memos
    failure = memos.read("install-failed")
    if event.name == "UserPromptSubmit" and event.text("prompt").lstrip().startswith(COMMAND_PREFIX):
        _install(event)
        return block(failure.get("message", INSTALLING), echo_prompt=False)
    if event.name == "SessionStart":
        make_private_folder(os.path.dirname(event.state.tick_path))
        fields = {name: event.fields[name] for name in START_FIELDS if name in event.fields}
        memos.write("deferred-start", **fields, cachehooks_deferred_from=time.time())
        _install(event)
        return watch_tick(event.state)
    if event.name in ("UserPromptSubmit", "Stop"):
        if time.time() - failure.get("at", 0) > RETRY_SECONDS:
            _install(event)
        if failure and memos.claim("install-failure-told"):
            return say(failure["message"])
    return {}


def _install(event: Event) -> None:
    if not is_running(event.state.memos.read("installer").get("process", "")):
        start_detached([sys.executable, "-I", os.path.join(os.path.dirname(__file__), "install.py"), event.state.id])
