"""The words that tell a person which session is meant."""

from __future__ import annotations

from cachehooks.text import folder_name, plain
from cachehooks.transcript.tail import read_branch, read_title

LISTED_HEADER = "project · title · branch"


def _joined(*parts: str) -> str:
    return " · ".join(part for part in parts if part)


def session_name(project: str, transcript: str) -> str:
    return _joined(plain(folder_name(project), 30), plain(read_title(transcript), 40))


def listed_name(project: str, transcript: str) -> str:
    """For a listing, where two sessions of one project often differ only in their branch."""
    return _joined(plain(project, 30), plain(read_title(transcript), 40), plain(read_branch(transcript), 30))
