"""The error boundary: whatever goes wrong in a hook, the session goes on and sees nothing of it."""

from __future__ import annotations

import json
import sys
import time

from cachehooks.events.event import Event
from cachehooks.state.logs import log, log_error
from cachehooks.system.host import client_pid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cachehooks.events.wire import Reply

HANDLERS = {
    "SessionStart": "hooks.session_start",
    "UserPromptSubmit": "hooks.prompt",
    "Stop": "hooks.stop",
    "PreCompact": "hooks.pre_compact",
    "FileChanged": "hooks.file_changed",
    "StopFailure": "hooks.turn_cut",
    "Interrupt": "hooks.turn_cut",
    "PostModelSwitch": "hooks.model_switch",
    "SubagentStop": "hooks.side_request",
    "SessionEnd": "hooks.session_end",
    "BridgeHello": "bridge.hello",
    "BridgeCommand": "bridge.command",
    "BridgePrompt": "bridge.dialog",
    "BridgeStop": "bridge.stop",
    "BridgeTick": "bridge.tick",
    "BridgeTurn": "bridge.turn",
    "BridgeCompact": "bridge.compaction",
    "BridgeSpent": "bridge.spent",
    "BridgeRewind": "bridge.rewind",
}


def handle(event: Event) -> Reply:
    if event.bridge:
        event.notes.facts.bridged[client_pid()].claim()
        event.transcript = event.transcript or event.notes.facts.transcript.read()
    reply = __import__(f"cachehooks.events.{HANDLERS[event.name]}", fromlist=["handle"]).handle(event)
    if event.name.startswith("Bridge"):
        reply["outlook"] = event.notes.outlook_path
    return reply  # type: ignore[no-any-return]


def main(handler: Callable[[Event], Reply] = handle) -> None:
    began, name = time.perf_counter(), "input"
    try:
        if not (data := sys.stdin.buffer.read()):  # the client exited between starting the hook and writing to it
            return
        event = Event(data, time.time())
        in_a_subagent = event.text("agent_id") and event.name != "SubagentStop"
        if event.name not in HANDLERS or not event.session_id or in_a_subagent:
            return
        name = event.name
        if reply := handler(event):
            sys.stdout.write(json.dumps(reply))  # ASCII, so that no console code page can garble it
            sys.stdout.flush()
        log("timings", f"{name} {(time.perf_counter() - began) * 1000:.1f}")
    except BrokenPipeError:  # the client has exited, as it may right after a turn
        return
    except BaseException as error:
        log_error(name, error)
