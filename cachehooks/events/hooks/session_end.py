"""SessionEnd: lets the timer go, also where the process lives on after /clear."""

from __future__ import annotations

from cachehooks.events.event import Event
from cachehooks.system.processes import client_identity


def handle(event: Event) -> dict[str, object]:
    event.state.memos.write("ended", client=client_identity())
    return {}
