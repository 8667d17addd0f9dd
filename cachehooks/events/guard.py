"""Whose prompt it is, and whether it can be given back."""

from __future__ import annotations

from cachehooks.events.event import Event
from cachehooks.system.host import MACHINE_OPENINGS, TERMINAL, current_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cachehooks.live.shapes import Outlook

PERSON_ORIGINS = ("", "composer", "bridge", "sdk")


def is_machine_turn(event: Event) -> bool:
    return (
        event.text("prompt").lstrip().startswith(MACHINE_OPENINGS)
        or event.fields.get("source") not in (None, "user")
        or event.text("cachehooks_bridge") not in PERSON_ORIGINS
    )


def may_hold(event: Event, outlook: Outlook) -> bool:
    """Only a prompt typed in this terminal, between turns, can be given back."""
    memos = event.notes.memos
    if current_host() != TERMINAL or ((outlook["awaits_tool"] or outlook["awaits_reply"]) and memos.active.is_set()):
        return False
    if event.bridge:
        return event.text("cachehooks_bridge") in ("", "composer")
    return not memos.has_schedules.is_set()  # to an ordinary hook, a scheduled prompt looks typed
