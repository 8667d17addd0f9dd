"""What the hooks module can be asked to do."""

from __future__ import annotations

from cachehooks.events.wire import Compact, Effect, Order, Ping
from cachehooks.live.situation import Situation
from cachehooks.policy.pause import ActionKind, Pause

# register.js takes over a /compact whose argument starts with "cachehooks: ". The model sees it, so it reads as prose.
TRIM_MARKER = "cachehooks: clear old tool results"
COMPACT_MARKER = "cachehooks: summarise the conversation"
PING_PROMPT = "This is an automatic cache refresh. Use no tools, do not think, and reply with the single word: ok"


def show(text: str) -> list[Effect]:
    return [{"log": line or " "} for line in text.splitlines()]


def order_for(kind: ActionKind, policy: str, pause: Pause, now: float, then: str = "") -> Order:
    gap, context = pause.clock.gap, pause.stakes.context
    return Order(do=kind, policy=policy, gap=gap, at=now, context=context, mid_turn=False, agent="", then=then)


def start_action(kind: ActionKind, policy: str, situation: Situation, then: str = "") -> Effect:
    order = order_for(kind, policy, situation.pause, situation.now, then)
    if kind == "ping":
        return Ping(ping=PING_PROMPT, order=order)
    return Compact(compact=COMPACT_MARKER if kind == "compact" else TRIM_MARKER, order=order)
