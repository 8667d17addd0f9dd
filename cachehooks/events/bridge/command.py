"""A slash command, printed as plain lines."""

from __future__ import annotations

from typing import Any

from cachehooks.events.effects import show
from cachehooks.events.event import Event
from cachehooks.events.slash.answer import answer


def handle(event: Event) -> dict[str, Any]:
    text, effects = answer(event, event.text("prompt"))
    return {"effects": [*show(text), *effects]}
