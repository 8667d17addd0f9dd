"""PreCompact: notes how the compaction will run. Anything it printed would reach the summariser."""

from __future__ import annotations

from cachehooks.events.event import Event
from cachehooks.events.wire import HookReply
from cachehooks.live.situation import Situation


def handle(event: Event) -> HookReply:
    situation, memos = Situation(event.notes, event.transcript, event.now), event.notes.memos
    memos.active.write(situation.clock.gap)
    situation.notes.facts.trimmed.drop()
    memos.trim_outcome.drop()
    is_told = situation.is_worth_a_word and situation.cache_state != "unknown" and not memos.own_compaction.is_set()
    memos.compacting.write({"context": situation.stakes.context if is_told else 0, "is_warm": situation.is_warm})
    return {}
