"""PreCompact: notes how the compaction will run. Anything it printed would reach the summariser."""

from __future__ import annotations

from typing import Any

from cachehooks.events.event import Event
from cachehooks.live.messages import compaction_outcome
from cachehooks.live.situation import Situation


def handle(event: Event) -> dict[str, Any]:
    situation = Situation(event.state, event.transcript)
    event.state.memos.write("active", gap=situation.clock.gap)
    outcome = compaction_outcome(situation) if situation.is_worth_a_word else ""
    event.state.memos.write("compaction", cache=situation.cache_state, outcome=outcome)
    return {}
