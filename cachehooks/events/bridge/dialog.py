"""The cold hold as a dialog, with a price on each choice."""

from __future__ import annotations

from cachehooks.events.effects import start_action
from cachehooks.events.event import Event
from cachehooks.events.guard import is_machine_turn, may_hold
from cachehooks.events.wire import BridgeReply, Choice, Dialog
from cachehooks.live import messages
from cachehooks.live.choices import Option, all_options
from cachehooks.live.outlook import fill_in, phase_at
from cachehooks.live.records import note_side_request
from cachehooks.live.refresh import refresh
from cachehooks.live.situation import Situation
from cachehooks.text import money, tokens

PROMPT_IS_KEPT = "your prompt is back in the input box"
BOTH_ARE_KEPT = "not sent; your prompt and what you typed are in the input box"
THEN_SEND = "Enter sends your prompt."
CANCEL = Choice(label="Cancel: free (/clear drops the history)", drop=f"not sent; {PROMPT_IS_KEPT}", effects=[])


def handle(event: Event) -> BridgeReply:
    if renewed_after := event.number("renewed_after"):  # by the client's own clock, as by another plugin's ping
        before = Situation(event.notes, event.transcript, event.now)
        if before.clock.call:
            note_side_request(before, before.clock.call.started + renewed_after, read_this_cache=True)
    situation, outlook = refresh(event.notes, event.transcript, event.now)
    guarded = event.notes.memos.guarded[outlook["gap"]]
    if not phase_at(outlook, event.now)["hold"] or is_machine_turn(event) or not may_hold(event, outlook):
        return {}
    fact = fill_in(messages.cold_fact(situation, expired=situation.has_expired), outlook, event.now)
    options = all_options(situation)
    shrinking = "Trimming or compacting" if any(option.kind == "trim" for option in options) else "Compacting"
    question = f"{fact} {shrinking} {messages.LOSSES}. What should happen to this prompt?"
    choices = [*(_choice(option, situation) for option in options), CANCEL]
    dialog = Dialog(header="Cold cache", question=question, choices=choices, typed=BOTH_ARE_KEPT)
    return {"dialog": dialog} if guarded.claim() else {}


def _choice(option: Option, situation: Situation) -> Choice:
    price = f": about {money(option.usd)}{messages.CHEAPEST * option.is_cheapest}" if situation.stakes.priced else ""
    if option.kind == "send":
        return Choice(label=f"Send as it is, {messages.size(situation.stakes)}{price}", drop="", effects=[])
    if option.kind == "trim":
        label, doing, then = f"Trim old tool results first, leaving {tokens(option.context)}", "trimming", THEN_SEND
    else:
        label, doing, then = "Compact first, which still pays one pass", "compacting", ""
    effect = start_action(option.kind, "dialog", situation, then)
    return Choice(label=label + price, drop=f"{doing} first; {PROMPT_IS_KEPT}", effects=[effect])
