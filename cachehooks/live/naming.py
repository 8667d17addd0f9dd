"""The words that tell a person which terminal a session is in."""

from __future__ import annotations

from cachehooks.text import folder_name, plain
from cachehooks.transcript.tail import read_title


def session_name(project: str, transcript: str) -> str:
    parts = (plain(folder_name(project), 30), plain(read_title(transcript), 40))
    return " · ".join(part for part in parts if part)
