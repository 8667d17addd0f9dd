"""The user went back. The transcript will show that only with the next prompt."""

from __future__ import annotations

import msgspec

from cachehooks.events.event import Event
from cachehooks.events.wire import BridgeReply, RewindRequest
from cachehooks.live.refresh import refresh
from cachehooks.live.situation import Situation
from cachehooks.transcript.context import end_of_row


def handle(event: Event) -> BridgeReply:
    last_row = msgspec.convert(event.fields, RewindRequest)["last_row"]
    situation = Situation(event.notes, event.transcript, event.now)
    end = end_of_row(situation.transcript, last_row) if last_row else 0
    if end is not None:
        event.notes.facts.rewind.write({"gap": situation.clock.gap, "end": end})
        refresh(event.notes, event.transcript, event.now)
    return {}
