"""Stands in for the hooks until the libraries are there, and never keeps the session waiting."""

from __future__ import annotations

import os
import sys

from cachehooks.events.event import COMMAND_PREFIX, Event, block, say, watch_tick
from cachehooks.system.files import make_private_folder, stamp
from cachehooks.system.processes import is_running, start_detached

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cachehooks.events.wire import HookReply

START_FIELDS = (
    *("hook_event_name", "session_id", "transcript_path", "cwd", "source", "model", "cachehooks_model"),
    *("context_tokens", "seconds_since_last_response", "prompt_cache_likely_expired", "estimated_cache_write_usd"),
)
RETRY_SECONDS = 600
INSTALLING = "cachehooks is installing its libraries. Try again in a few seconds."


def handle(event: Event) -> HookReply:
    memos = event.notes.memos
    failure = memos.install_failure.read()
    if event.name == "UserPromptSubmit" and event.text("prompt").lstrip().startswith(COMMAND_PREFIX):
        _install(event)
        return block(failure or INSTALLING, echo_prompt=False)
    if event.name == "SessionStart":
        make_private_folder(os.path.dirname(event.notes.tick_path))
        fields = {name: event.fields[name] for name in START_FIELDS if name in event.fields}
        memos.deferred_start.write({**fields, "cachehooks_deferred_from": event.now})
        _install(event)
        return watch_tick(event.notes)
    if event.name in ("UserPromptSubmit", "Stop"):
        if event.now - stamp(memos.install_failure.path)[1] / 1e9 > RETRY_SECONDS:
            _install(event)
        if failure and memos.told_install_failure.claim():
            return say(failure)
    return {}


def _install(event: Event) -> None:
    if not is_running(event.notes.memos.installer.read()):
        start_detached([sys.executable, "-I", os.path.join(os.path.dirname(__file__), "install.py"), event.notes.id])
