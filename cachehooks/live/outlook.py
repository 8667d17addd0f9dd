"""Reads a session's outlook. A person waits on this path, so it loads no library."""

from __future__ import annotations

from cachehooks.live.notes import SessionNotes
from cachehooks.system import files
from cachehooks.system.code_hash import code_hash
from cachehooks.system.paths import settings_path
from cachehooks.text import duration

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cachehooks.live.shapes import Inputs, Outlook, Phase, Scheduled

WRITTEN_BY = (
    *("live", "policy", "cache", "pricing", "transcript", "settings", "state", "system"),
    *("fingerprint/denials.py", "text.py"),
)
CLOCK_MOVERS = (
    b'"usage"',
    b"compact_boundary",
    b'"api-request"',
    b"away_summary",
    b"<command-name>",
    b"[Request interr",
)
LONGEST_SKIM_BYTES = 512 * 1024
TEST_ALERT = "This is a test notification."


def inputs_of(notes: SessionNotes, transcript: str) -> Inputs:
    return {
        "code": code_hash(WRITTEN_BY),
        "transcript": transcript,
        "settings": files.stamp(settings_path()),
        "facts": files.folder_stamp(notes.facts.folder),
    }


def _clock_is_unmoved(outlook: Outlook, transcript: str, size: int) -> bool:
    """True if the transcript only gained rows that leave the clock alone."""
    read_to = outlook["read_to"]
    if not (0 < read_to <= outlook["stamp"][0] < size <= read_to + LONGEST_SKIM_BYTES):
        return False
    with open(transcript, "rb") as file:
        file.seek(read_to - 1)
        appended = file.read(LONGEST_SKIM_BYTES + 1)
    return appended.startswith(b"\n") and not any(needle in appended for needle in CLOCK_MOVERS)


def stored_outlook(notes: SessionNotes, transcript: str, now: float, exact: bool) -> Outlook | None:
    """None if it is stale. With `exact`, any new row makes it so, as does an action whose time has gone by."""
    outlook: Outlook = files.read_object(notes.outlook_path)  # type: ignore[assignment]
    if outlook.get("inputs") != inputs_of(notes, transcript):
        return None
    if any(files.stamp(path) != stamp for path, stamp in outlook["client_files"].items()):
        return None
    stamp, action = files.stamp(transcript), outlook["action"]
    if exact:
        return outlook if stamp == outlook["stamp"] and not (action and action["until"] <= now) else None
    return outlook if stamp == outlook["stamp"] or _clock_is_unmoved(outlook, transcript, stamp[0]) else None


def phase_at(outlook: Outlook, now: float) -> Phase:
    return [phase for phase in outlook["phases"] if phase["start"] <= now][-1]


def fill_in(message: str, outlook: Outlook, now: float) -> str:
    """Puts the time to or since the deadline into a message."""
    return message.replace("{interval}", duration(abs((outlook["expires_at"] or now) - now)))


def is_active(notes: SessionNotes, outlook: Outlook) -> bool:
    """A prompt or a compaction is on its way."""
    return notes.memos.active.read() == outlook["gap"] and not outlook["awaits_tool"]


def due_alert(notes: SessionNotes, outlook: Outlook, now: float) -> str:
    """The idle alert, if this is its time and nothing has called it off."""
    alert, action = phase_at(outlook, now)["alert"], outlook["action"]
    if not alert or is_active(notes, outlook):
        return ""
    if action and action["alert_from"]:
        if now < action["alert_from"] or notes.memos.started_actions[action["key"]].is_set():
            return ""
    return fill_in(alert, outlook, now)


def due_action(notes: SessionNotes, outlook: Outlook, now: float) -> Scheduled | None:
    action = outlook["action"]
    if not action or not action["at"] <= now < action["until"] or is_active(notes, outlook):
        return None
    return None if notes.memos.started_actions[action["key"]].is_set() else action


def unsaid_notices(notes: SessionNotes, outlook: Outlook) -> list[str]:
    """Lines that wait for the next hook whose output lasts on screen."""
    notices = [notes.memos.pending_message.take()]
    if outlook["complaint"] and notes.memos.told_complaints[outlook["inputs"]["settings"][1]].claim():
        notices.append(outlook["complaint"])
    return [notice for notice in notices if notice]
