"""UserPromptSubmit: answers our own commands, and guards a prompt that would meet a cold cache."""

from __future__ import annotations

import time

from cachehooks.events.event import COMMAND_PREFIX, Event, block, say
from cachehooks.live.outlook import current_outlook, fill_in, phase_at, unsaid_notices
from cachehooks.state.logs import log
from cachehooks.system.host import TERMINAL, UNATTENDED, current_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MACHINE_OPENINGS = (
    "<task-notification",
    "<teammate-message",
    "<cross-session-message",
    "<channel ",
    "Another Claude session sent a message",
)
PERSON_ORIGINS = ("", "composer", "bridge", "sdk")


def is_machine_turn(event: Event) -> bool:
    return (
        event.text("prompt").lstrip().startswith(MACHINE_OPENINGS)
        or event.fields.get("source") not in (None, "user")
        or event.text("cachehooks_bridge") not in PERSON_ORIGINS
    )


def may_hold(event: Event, outlook: dict[str, Any]) -> bool:
    """Only a prompt typed in this terminal, between turns, can be given back."""
    memos = event.state.memos
    if current_host() != TERMINAL or ((outlook["awaits_tool"] or outlook["awaits_reply"]) and memos.has("active")):
        return False
    if event.bridge:
        return event.text("cachehooks_bridge") in ("", "composer")
    return not memos.has("has-schedules")  # to an ordinary hook, a scheduled prompt looks typed


def handle(event: Event) -> dict[str, Any]:
    prompt = event.text("prompt").strip()
    if prompt.startswith(COMMAND_PREFIX):
        from cachehooks.events.slash.answer import answer

        return block(answer(event, prompt).text, echo_prompt=False)
    if current_host() == UNATTENDED:
        return {}
    state, now = event.state, time.time()
    outlook = current_outlook(state, event.transcript)
    if outlook.get("was_stale"):
        log("timings", "StaleOutlook 0")
    phase, line = phase_at(outlook, now), ""
    if "line" in phase and not is_machine_turn(event) and state.memos.claim(f"guarded-{outlook['gap']}"):
        if "hold" in phase and may_hold(event, outlook):
            return block(fill_in(phase["hold"], outlook, now), echo_prompt=True)
        line = fill_in(phase["line"], outlook, now)
    state.memos.write("active", gap=outlook["gap"])
    return say(*unsaid_notices(state, outlook), line)
