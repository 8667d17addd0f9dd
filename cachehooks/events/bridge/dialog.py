"""The cold hold as a dialog, with a price on each choice."""

from __future__ import annotations

import time
from typing import Any

from cachehooks.events.effects import compaction
from cachehooks.events.event import Event
from cachehooks.events.hooks.prompt import is_machine_turn, may_hold
from cachehooks.live.outlook import current_outlook, fill_in, phase_at
from cachehooks.text import money, tokens

PROMPT_IS_KEPT = "your prompt is back in the input box"
THEN_SEND = "Enter sends your prompt."


def handle(event: Event) -> dict[str, Any]:
    state, now = event.state, time.time()
    outlook = current_outlook(state, event.transcript)
    if "hold" not in phase_at(outlook, now) or is_machine_turn(event) or not may_hold(event, outlook):
        return {}
    if state.memos.has(f"guarded-{outlook['gap']}"):
        return {}
    dialog = _dialog(event)
    dialog["question"] = fill_in(dialog["question"], outlook, now)
    return {"dialog": dialog} if state.memos.claim(f"guarded-{outlook['gap']}") else {}


def _dialog(event: Event) -> dict[str, Any]:
    from cachehooks.live import messages
    from cachehooks.live.situation import Situation
    from cachehooks.live.trimming import plan_trim

    situation = Situation(event.state, event.transcript)
    stakes, gap = situation.stakes, situation.clock.gap

    def priced(label: str, usd: float) -> str:
        return f"{label}: about {money(usd)}" if stakes.priced else label

    choices: list[dict[str, Any]] = [{"label": priced(f"Send as it is, {messages.size(stakes)}", stakes.rewrite)}]
    if situation.can_trim and situation.settings.trim.mode != "off" and (freed := plan_trim(situation, "trim").freed):
        left = stakes._replace(context=stakes.context - freed)
        choices.append(
            {
                "label": priced(f"Trim old tool results first, leaving {tokens(left.context)}", left.rewrite),
                "drop": f"trimming first; {PROMPT_IS_KEPT}",
                "effects": [compaction("trim", gap, then=THEN_SEND)],
            }
        )
    choices.append(
        {
            "label": priced("Compact first, which still pays one pass", stakes.compaction(warm=False)),
            "drop": f"compacting first; {PROMPT_IS_KEPT}",
            "effects": [compaction("compact", gap, chosen=True)],
        }
    )
    choices.append({"label": "Cancel: free (/clear drops the history)", "drop": f"not sent; {PROMPT_IS_KEPT}"})
    fact = messages.cold_fact(situation, expired=situation.cache_state == "cold")
    return {"header": "Cold cache", "question": f"{fact} What should happen to this prompt?", "choices": choices}
