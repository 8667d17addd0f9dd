"""A ledger's sessions as people know them. Titles are conversation text, so they are for the terminal alone."""

from __future__ import annotations

from cachehooks.ledger.load import Ledger
from cachehooks.live.naming import LISTED_HEADER, listed_name
from cachehooks.text import plain


class SessionNames:
    HEADER = LISTED_HEADER

    def __init__(self, ledger: Ledger) -> None:
        best_last = sorted(ledger.transcripts, key=lambda t: (not t.is_export, not t.is_subagent))
        self._transcripts = {transcript.session_id: transcript for transcript in best_last}
        self._names: dict[str, str] = {}

    def of(self, session_id: str) -> str:
        if session_id not in self._names:
            transcript = self._transcripts[session_id]
            name = listed_name(transcript.project, "" if transcript.is_export else transcript.path)
            self._names[session_id] = f"{plain(transcript.label, 20)}: {name}" if transcript.label else name
        return self._names[session_id]
