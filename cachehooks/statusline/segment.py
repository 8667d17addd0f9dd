"""Prints the segment. It runs every few seconds, so it loads no library."""

from __future__ import annotations

import os
import sys
import time

from cachehooks.live.current import current_outlook
from cachehooks.live.notes import SessionNotes
from cachehooks.live.outlook import phase_at
from cachehooks.state.quota import WINDOWS, note_reading
from cachehooks.system.payload import Payload
from cachehooks.text import duration

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cachehooks.live.shapes import Outlook

GREEN, YELLOW, RED, DIM = 32, 33, 31, 2


def _paint(text: str, colour: int) -> str:
    return text if os.environ.get("NO_COLOR") else f"\x1b[{colour}m{text}\x1b[0m"


def _state(outlook: Outlook, reported: Any, now: float) -> tuple[str, float]:
    """(state, deadline). The client's own figures come first: it also sees the requests that it does not log."""
    state = phase_at(outlook, now)["state"]
    if outlook["forecast"] and state != "cold":  # the client's figures are about its last request
        return outlook["forecast"], 0
    if not isinstance(reported, dict) or "warm" not in reported:
        return state, outlook["expires_at"] or 0
    deadline: Any = reported.get("expires_at")
    if outlook["has_own_rules"]:
        return "unknown", 0
    if reported.get("caching_observed") is False or (reported["warm"] and not isinstance(deadline, (int, float))):
        return "unknown", 0
    if not reported["warm"] or deadline <= now:
        return "cold", 0
    return "expiring" if deadline - now <= outlook["lead"] else "warm", deadline


def _quota(limits: Any, now: float) -> str:
    """Also keeps the figures, for `report --window`."""
    shown = []
    for name, (key, _) in WINDOWS.items():
        window = limits.get(key) if isinstance(limits, dict) else None
        if isinstance(window, dict) and isinstance(used := window.get("used_percentage"), (int, float)):
            note_reading(name, used, window.get("resets_at"), now)
            shown.append(f"{name} {used:.0f}%")
    return " ".join(shown)


def segment(payload: Payload, now: float) -> str:
    outlook = current_outlook(SessionNotes(payload.session_id), payload.transcript, now)
    state, deadline = _state(outlook, payload.fields.get("prompt_cache"), now)
    if state in ("warm", "expiring"):
        head = _paint(f"cache warm {duration(deadline - now)}", GREEN if state == "warm" else YELLOW)
    else:
        head = _paint(f"cache {state}", DIM if state in ("unknown", "may miss") else RED)
    details = [*outlook["figures"], _quota(payload.fields.get("rate_limits"), now)]
    parts = [head] if outlook["gap"] or state != "unknown" else []
    return " | ".join(parts + [_paint(detail, DIM) for detail in details if detail])


def main() -> None:
    try:
        payload = Payload(sys.stdin.buffer.read())
        if payload.session_id and (text := segment(payload, time.time())):
            print(text)
    except Exception as error:
        from cachehooks.state.logs import log_error

        log_error("statusline", error)
