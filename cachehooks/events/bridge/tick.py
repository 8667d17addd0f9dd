"""The timer has rung: the alert as a lasting line, and any action that is due."""

from __future__ import annotations

import time
from typing import Any

from cachehooks.events.effects import Effect, compaction, show
from cachehooks.events.event import Event
from cachehooks.events.hooks.file_changed import is_our_tick
from cachehooks.live.naming import session_name
from cachehooks.live.outlook import current_outlook, due_actions, due_alert, phase_at
from cachehooks.live.situation import Situation
from cachehooks.live.start import read_start
from cachehooks.live.trimming import plan_trim

PING_PROMPT = "This is an automatic cache refresh. Use no tools, do not think, and reply with the single word: ok"


def handle(event: Event) -> dict[str, Any]:
    if not is_our_tick(event):
        return {}
    state, now = event.state, time.time()
    outlook = current_outlook(state, event.transcript, exact=True)
    effects: list[Effect] = []
    if (alert := due_alert(state, outlook, now)) and state.memos.claim(f"shown-{outlook['gap']}"):
        effects += show(f"{alert} [{session_name(read_start(state).project, event.transcript)}]")
        if suggestion := phase_at(outlook, now)["suggest"]:
            effects.append({"suggest": suggestion})
    for action in due_actions(state, outlook, now)[:1]:
        if state.memos.claim(action["key"]):
            effects += _act(event, action["do"], outlook["gap"], now)
    return {"effects": effects}


def _act(event: Event, do: str, gap: str, now: float) -> list[Effect]:
    if do in ("trim", "evict"):
        return [compaction(do, gap)] if plan_trim(Situation(event.state, event.transcript), do).freed else []
    if event.state.memos.read("active").get("gap") == gap:  # a prompt or a compaction is already on its way
        return []
    return [
        compaction(do, gap) if do == "compact" else {"ping": PING_PROMPT, "order": {"do": do, "gap": gap, "at": now}}
    ]
