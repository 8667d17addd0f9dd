"""Writes down how an action went: a receipt for the reports, and a note for the planner."""

from __future__ import annotations

from collections.abc import Mapping

from cachehooks.live.notes import SessionNotes
from cachehooks.live.situation import Situation
from cachehooks.state.receipts import RECEIPTS, Receipt
from cachehooks.transcript.calls import Call


def write_receipt(
    notes: SessionNotes, call: Call | None, action: str, at: float, usage: Mapping[str, int], cleared: int = 0
) -> None:
    if call:
        receipt = Receipt(
            action=action,
            at=at,
            after_call=call.id,
            model=call.model,
            context_tokens=call.context + call.output,
            cleared_tokens=cleared,
            input_tokens=usage.get("input_tokens", 0),
            write_tokens=usage.get("cache_creation_input_tokens", 0),
            read_tokens=usage.get("cache_read_input_tokens", 0),
            output_tokens=usage.get("output_tokens", 0),
        )
        RECEIPTS.add(notes.id, receipt)


def note_ping(situation: Situation, after: float) -> None:
    situation.notes.facts.done.write({**situation.done, "pings": situation.done["pings"] + 1, "pinged_after": after})


def note_failure(situation: Situation, kind: str) -> None:
    """So that the planner goes on to its next action, or leaves the gap to the alert."""
    situation.notes.facts.done.write({**situation.done, "failed": [*situation.done["failed"], kind]})


def note_side_request(situation: Situation, at: float, read_this_cache: bool) -> None:
    clock = situation.clock
    if clock.call and clock.expires_at and at > clock.renewed_at:
        is_sure = read_this_cache and at <= clock.expires_at and not clock.breakers
        situation.notes.facts.side_request.write(
            {"gap": clock.gap, "after": at - clock.call.started, "is_sure": is_sure}
        )
