"""PreCompact: notes how the compaction will run. Anything it printed would reach the summariser."""

from __future__ import annotations

from cachehooks.events.event import Event
from cachehooks.events.wire import HookReply
from cachehooks.live.messages import compaction_outcome
from cachehooks.live.situation import Situation


def handle(event: Event) -> HookReply:
    situation, memos = Situation(event.notes, event.transcript, event.now), event.notes.memos
    memos.active.write(situation.clock.gap)
    memos.compaction_outcome.write(compaction_outcome(situation) if situation.is_worth_a_word else "")
    return {}
