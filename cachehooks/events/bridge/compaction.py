"""A queued trim or compaction has reached its turn. It runs only if its reason still holds."""

from __future__ import annotations

from typing import Any

from cachehooks.events.bridge.spent import write_receipt
from cachehooks.events.event import Event
from cachehooks.live.situation import Situation
from cachehooks.live.trimming import plan_trim, replacements
from cachehooks.text import counted, tokens


def handle(event: Event) -> dict[str, Any]:
    order, situation = event.fields["order"], Situation(event.state, event.transcript)
    do = order["do"]
    if not order["chosen"]:
        overtaken = order["gap"] != situation.clock.gap
        if overtaken or (do == "trim" and situation.is_warm) or (do == "compact" and not situation.is_warm):
            return {"skip": f"cachehooks left the history alone: the cache is now {situation.cache_state}."}
    if do == "compact":
        return {"summarise": True}
    plan = plan_trim(situation, do, set(event.fields["rows"]))
    if not plan.freed:
        return {"skip": "cachehooks found no tool result that is safe to clear."}
    replace = replacements(plan, situation.transcript)
    context = situation.stakes.context
    outcome = (
        f"Trimmed {counted(len(plan.results), 'tool result')} with no request: {tokens(context)} tokens down to "
        f"about {tokens(context - plan.freed)}. The originals stay in the transcript. {order['then']}"
    )
    write_receipt(situation, "trim", situation.now, {}, plan.freed)
    event.state.memos.write("compaction", cache=situation.cache_state, outcome=outcome.strip())
    return {"replace": replace}
