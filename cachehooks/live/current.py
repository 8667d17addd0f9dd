"""The outlook for now. The code that works one out is loaded only when the stored one is stale."""

from __future__ import annotations

from cachehooks.live.notes import SessionNotes
from cachehooks.live.outlook import stored_outlook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cachehooks.live.shapes import Outlook


def current_outlook(notes: SessionNotes, transcript: str, now: float, exact: bool = False) -> Outlook:
    if outlook := stored_outlook(notes, transcript, now, exact):
        return outlook
    from cachehooks.live.refresh import refresh

    return refresh(notes, transcript, now)[1]
