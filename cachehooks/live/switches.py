"""Notices edits to the client's settings that change the next request of an open session."""

from __future__ import annotations

import contextlib

from cachehooks.fingerprint import denials
from cachehooks.live.notes import SessionNotes
from cachehooks.live.shapes import Switches
from cachehooks.live.start import Start
from cachehooks.pricing.models import canonical_model
from cachehooks.system.client_settings import ClientSettings, settings_files
from cachehooks.system.files import stamp
from cachehooks.system.versions import supports
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call
from cachehooks.transcript.thread import EFFORTS

EFFORT, THINKING = "effort", "thinking"
KINDS = ("denied tool", EFFORT, THINKING)  # as fingerprints name them


def takes_changes_in_messages(call: Call) -> bool:
    """The client sends a change of effort, or of tools, as a message to the same models."""
    return bool(call.marks & marks.EFFORT_PER_MESSAGE)


def replays_tools(call: Call) -> bool:
    """Such a client can keep a denied tool in its requests, on any model, until the next resume or compaction."""
    return supports(call.version, "prompt replay")


def _read(project: str, model: str) -> dict[str, str]:
    settings = ClientSettings(project, environment={})
    values = {denials.PREFIX + tool: "" for tool in denials.denied_by_settings(settings.strings("permissions", "deny"))}
    if (effort := settings.effort_for(canonical_model(model))) in EFFORTS.values():
        values[EFFORT] = effort
    if settings.get("alwaysThinkingEnabled") is False:
        values[THINKING] = "off"
    return values


def current_switches(notes: SessionNotes, start: Start, call: Call | None) -> Switches:
    """An edit belongs to the gap in which it is first seen; every refresh looks."""
    stored, call_id = notes.memos.switches.read(), call.id if call else ""
    stamps = [stamp(path) for path in settings_files(start.project)]
    if (stored["call"], stored["stamps"]) == (call_id, stamps):
        return stored
    seen = _read(start.project, call.model if call else "") if any(size for size, _ in stamps) else {}
    if not stored["stamps"] or (stored["call"] != call_id and stored["stamps"] == stamps):
        sent = seen
    else:
        sent = stored["sent"] if stored["call"] == call_id else stored["seen"]
    deferred = stored["deferred"]
    if call and stored["call"] != call_id:
        is_new_prefix = stored["call"] in (start.forecast.after_call, start.compacted_after)
        waits = (denials.PREFIX,) * replays_tools(call) + (THINKING,) * (not takes_changes_in_messages(call))
        deferred = [] if is_new_prefix else sorted({*deferred, *(n for n in changed(stored) if n.startswith(waits))})
    switches = Switches(call=call_id, stamps=stamps, sent=sent, seen=seen, deferred=deferred)
    with contextlib.suppress(OSError):
        notes.memos.switches.write(switches)
    return switches


def changed(switches: Switches) -> list[str]:
    sent, seen = switches["sent"], switches["seen"]
    return [name for name in {**sent, **seen} if sent.get(name) != seen.get(name)]
