"""Reads a session's outlook. A person waits on this path, so it loads no library."""

from __future__ import annotations

from cachehooks.live.notes import SessionState
from cachehooks.system import files
from cachehooks.system.code_hash import code_hash
from cachehooks.system.paths import settings_path
from cachehooks.text import duration

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Outlook = dict[str, Any]
    Phase = dict[str, Any]

WRITTEN_BY = ("live", "policy", "cache", "pricing", "transcript", "settings", "system", "errors.py", "text.py")
CLOCK_MOVERS = (b'"usage"', b"compact_boundary", b'"api-request"', b"away_summary")
LONGEST_SKIM_BYTES = 512 * 1024


def dependencies(state: SessionState, transcript: str) -> list[object]:
    return [code_hash(WRITTEN_BY), transcript, files.stamp(settings_path()), files.stamp(state.facts.folder)]


def _clock_is_unmoved(outlook: Outlook, transcript: str, size: int) -> bool:
    """True if the transcript only gained rows that leave the clock alone."""
    read_to = outlook["read_to"]
    if not (0 < read_to <= outlook["stamp"][0] < size <= read_to + LONGEST_SKIM_BYTES):
        return False
    with open(transcript, "rb") as file:
        file.seek(read_to - 1)
        appended = file.read(LONGEST_SKIM_BYTES + 1)
    return appended.startswith(b"\n") and not any(needle in appended for needle in CLOCK_MOVERS)


def current_outlook(state: SessionState, transcript: str, exact: bool = False) -> Outlook:
    """The stored outlook, refreshed first if it is stale. With `exact`, any new row makes it stale."""
    outlook = files.read_object(state.outlook_path)
    if outlook.get("depends_on") == dependencies(state, transcript):
        stamp = files.stamp(transcript)
        if stamp == outlook["stamp"] or (not exact and _clock_is_unmoved(outlook, transcript, stamp[0])):
            return outlook
    from cachehooks.live.refresh import refresh

    return {**refresh(state, transcript)[1], "was_stale": True}


def phase_at(outlook: Outlook, now: float) -> Phase:
    phases: list[Phase] = outlook["phases"]
    return [phase for phase in phases if phase["start"] <= now][-1]


def fill_in(message: str, outlook: Outlook, now: float) -> str:
    """Puts the time to or since the deadline into a message."""
    return message.replace("{interval}", duration(abs((outlook["expires_at"] or now) - now)))


def due_alert(state: SessionState, outlook: Outlook, now: float) -> str:
    """The idle alert, if this is its time and nothing has called it off."""
    alert = phase_at(outlook, now).get("alert")
    if not alert or (state.memos.read("active").get("gap") == outlook["gap"] and not outlook["awaits_tool"]):
        return ""
    return fill_in(alert, outlook, now)


def due_actions(state: SessionState, outlook: Outlook, now: float) -> list[dict[str, Any]]:
    return [a for a in outlook["actions"] if a["start"] <= now < a["end"] and not state.memos.has(a["key"])]


def unsaid_notices(state: SessionState, outlook: Outlook) -> list[str]:
    """Lines that wait for the next hook whose output lasts on screen."""
    notices = [state.memos.take("pending").get("message", "")]
    if outlook["complaint"] and state.memos.claim(f"complaint-{outlook['depends_on'][2][1]}"):
        notices.append(outlook["complaint"])
    return [notice for notice in notices if notice]
