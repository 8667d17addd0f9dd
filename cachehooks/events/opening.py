"""Reads from an event how a session was opened."""

from __future__ import annotations

import os

from cachehooks.events.event import Event
from cachehooks.live.opening import Opening


def opening_of(event: Event, source: str) -> Opening:
    return Opening(
        source=source,
        at=event.number("cachehooks_deferred_from") or event.now,
        transcript=event.transcript,
        project=os.path.abspath(os.environ.get("CLAUDE_PROJECT_DIR") or event.text("cwd")),
        model=event.text("model") or event.text("cachehooks_model"),
        context_tokens=int(event.number("context_tokens")),
        idle_seconds=event.number("seconds_since_last_response"),
    )
