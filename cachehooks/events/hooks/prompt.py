"""UserPromptSubmit: answers our own commands, and guards a prompt that would meet a cold cache."""

from __future__ import annotations

from cachehooks.events.event import COMMAND_PREFIX, Event, block, say
from cachehooks.events.guard import is_machine_turn, may_hold
from cachehooks.live.current import current_outlook
from cachehooks.live.outlook import fill_in, phase_at, stored_outlook, unsaid_notices
from cachehooks.state.logs import log
from cachehooks.system.host import UNATTENDED, current_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cachehooks.events.wire import HookReply


def handle(event: Event) -> HookReply:
    prompt = event.text("prompt").strip()
    if prompt.startswith(COMMAND_PREFIX):
        from cachehooks.events.slash.answer import answer

        return block(answer(event, prompt).text, echo_prompt=False)
    if current_host() == UNATTENDED:
        return {}
    notes, now = event.notes, event.now
    if not (outlook := stored_outlook(notes, event.transcript, now, exact=False)):
        log("timings", "StaleOutlook 0")
        outlook = current_outlook(notes, event.transcript, now)
    phase, line = phase_at(outlook, now), ""
    if phase["line"] and not is_machine_turn(event) and notes.memos.guarded[outlook["gap"]].claim():
        if phase["hold"] and may_hold(event, outlook):
            return block(fill_in(phase["hold"], outlook, now), echo_prompt=True)
        line = fill_in(phase["line"], outlook, now)
    notes.memos.active.write(outlook["gap"])
    notes.facts.turn_ended.drop()
    return say(*unsaid_notices(notes, outlook), line)
