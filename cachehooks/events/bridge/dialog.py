"""The cold hold as a dialog, with a price on each choice."""

from __future__ import annotations

from cachehooks.events.effects import start_action
from cachehooks.events.event import Event
from cachehooks.events.guard import is_machine_turn, may_hold
from cachehooks.events.wire import BridgeReply, Choice, Dialog
from cachehooks.live import messages
from cachehooks.live.outlook import fill_in, phase_at
from cachehooks.live.records import note_side_request
from cachehooks.live.refresh import refresh
from cachehooks.live.situation import Situation
from cachehooks.policy import clearing
from cachehooks.text import money, tokens

PROMPT_IS_KEPT = "your prompt is back in the input box"
BOTH_ARE_KEPT = "not sent; your prompt and what you typed are in the input box"
THEN_SEND = "Enter sends your prompt."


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
    choices = _choices(situation)
    shrinking = "Trimming or compacting" if len(choices) > 3 else "Compacting"
    question = f"{fact} {shrinking} {messages.LOSSES}. What should happen to this prompt?"
    dialog = Dialog(header="Cold cache", question=question, choices=choices, typed=BOTH_ARE_KEPT)
    return {"dialog": dialog} if guarded.claim() else {}


def _choices(situation: Situation) -> list[Choice]:
    stakes, trim = situation.stakes, situation.settings.trim

    def priced(label: str, usd: float) -> str:
        return f"{label}: about {money(usd)}" if stakes.priced else label

    choices = [Choice(label=priced(f"Send as it is, {messages.size(stakes)}", stakes.rewrite), drop="", effects=[])]
    if situation.client.trims and trim.mode != "off" and (cleared := clearing.to_trim(situation.items, trim)):
        left = stakes._replace(context=max(stakes.prefix, stakes.context - clearing.freed_by(cleared)))
        label = priced(f"Trim old tool results first, leaving {tokens(left.context)}", left.rewrite)
        effect = start_action("trim", situation, chosen=True, then=THEN_SEND)
        choices.append(Choice(label=label, drop=f"trimming first; {PROMPT_IS_KEPT}", effects=[effect]))
    label = priced("Compact first, which still pays one pass", stakes.compaction(warm=False))
    effect = start_action("compact", situation, chosen=True)
    return [
        *choices,
        Choice(label=label, drop=f"compacting first; {PROMPT_IS_KEPT}", effects=[effect]),
        Choice(label="Cancel: free (/clear drops the history)", drop=f"not sent; {PROMPT_IS_KEPT}", effects=[]),
    ]
