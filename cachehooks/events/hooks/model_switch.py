"""PostModelSwitch: the next request goes to another model. Anything it printed could reach that model."""

from __future__ import annotations

from cachehooks.events.event import Event
from cachehooks.events.wire import HookReply
from cachehooks.live.refresh import refresh
from cachehooks.live.situation import Situation
from cachehooks.text import plain


def handle(event: Event) -> HookReply:
    notes = event.notes
    gap, earlier = Situation(notes, event.transcript, event.now).clock.gap, notes.facts.model.read()
    old = earlier["old"] if earlier["gap"] == gap else plain(event.text("from_model"), 200)
    notes.facts.model.write({"gap": gap, "at": event.now, "old": old, "new": plain(event.text("to_model"), 200)})
    refresh(notes, event.transcript, event.now)
    return {}
