"""A turn has ended: refreshes the outlook, reviews the turn, and gives the heads-up before the idle gap."""

from __future__ import annotations

import time

from cachehooks.events.event import Event
from cachehooks.live import messages
from cachehooks.live.outlook import unsaid_notices
from cachehooks.live.refresh import refresh
from cachehooks.live.review import review_turn
from cachehooks.live.shapes import Outlook
from cachehooks.live.situation import Situation
from cachehooks.live.start import is_open, read_start
from cachehooks.live.watchdog import ensure_timer
from cachehooks.policy import due
from cachehooks.state.notes import Flag
from cachehooks.system.files import stamp
from cachehooks.system.processes import client_identity

# The client writes the last reply up to 140 ms after it runs the Stop hook.
LONGEST_WAIT_SECONDS = 0.4


def after_turn(event: Event) -> str:
    notes, start = event.notes, read_start(event.notes)
    is_known = is_open(notes, start) or (start.client and start.client == client_identity())
    if not is_known:  # the plugin was enabled in mid-session
        from cachehooks.events.opening import opening_of
        from cachehooks.live.opening import open_session

        open_session(notes, opening_of(event, "adopted"))
    _set(notes.memos.has_schedules, bool(event.fields.get("session_crons")))
    _set(notes.facts.awaits_background, bool(event.fields.get("background_tasks")))
    situation, outlook = _refresh_after_reply(event)
    ensure_timer(notes)
    heads_up = _heads_up(situation)  # it counts as said where the suggestion takes its place
    lines = (*unsaid_notices(notes, outlook), review_turn(situation), _overdue(situation) or heads_up)
    return "\n".join(line for line in lines if line)


def _set(flag: Flag, is_on: bool) -> None:
    if is_on:
        flag.claim()
    else:
        flag.drop()


def _refresh_after_reply(event: Event) -> tuple[Situation, Outlook]:
    deadline, gap_at_prompt = time.monotonic() + LONGEST_WAIT_SECONDS, event.notes.memos.active.take()
    while True:
        situation, outlook = refresh(event.notes, event.transcript, event.now)
        clock = situation.clock
        if clock.gap not in ("", gap_at_prompt) and not (clock.awaits_reply or clock.awaits_tool or clock.compacted):
            return situation, outlook
        while stamp(event.transcript) == outlook["stamp"] and time.monotonic() < deadline:
            time.sleep(0.01)
        if stamp(event.transcript) == outlook["stamp"] or time.monotonic() > deadline + LONGEST_WAIT_SECONDS:
            return situation, outlook


def _overdue(situation: Situation) -> str:
    told = situation.notes.memos.suggested_compact
    if not (situation.is_worth_a_word and situation.is_warm) or situation.settings.compact_when_due.enabled:
        return ""
    if told.is_set() or not due.is_worth_suggesting(situation.stakes, lambda: situation.burden):
        return ""
    return messages.overdue(situation) if told.claim() else ""


def _heads_up(situation: Situation) -> str:
    stakes, memos = situation.stakes, situation.notes.memos
    if not (situation.is_worth_a_word and situation.is_warm and stakes.compaction_pays):
        return ""
    if situation.next_action and situation.next_action.kind == "compact":
        return ""
    told, amount = (memos.heads_up_usd, stakes.stake) if stakes.priced else (memos.heads_up_tokens, stakes.context)
    if amount < 2 * told.read() or not memos.heads_up[situation.clock.gap].claim():
        return ""
    told.write(amount)
    return messages.heads_up(situation)
