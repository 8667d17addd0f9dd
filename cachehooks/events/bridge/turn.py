"""A turn's tools have answered, and its watch has run out: acts if that is overdue, and sets the next watch."""

from __future__ import annotations

import os
import time

import msgspec

from cachehooks.events.effects import order_for
from cachehooks.events.event import Event
from cachehooks.events.wire import BridgeReply, TurnRequest
from cachehooks.live.loops import pause_in_turn, transcript_of
from cachehooks.live.shapes import as_limits
from cachehooks.live.situation import Situation
from cachehooks.live.start import read_start
from cachehooks.policy import planner
from cachehooks.system.client_settings import SMALLEST_WINDOW_TOKENS, ClientSettings
from cachehooks.transcript.lines import lines_backwards

LONGEST_WAIT_SECONDS = 0.5
NEWEST_BYTES = 8 * 2**20


def _is_written(session: str, request: TurnRequest) -> bool:
    """The client writes a reply up to 140 ms after it. Without it, a compaction just made would seem still due."""
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while os.path.isfile(path := transcript_of(session, request["agent"])) and time.monotonic() < deadline:
        if next(lines_backwards(path, request["last_tool"].encode(), NEWEST_BYTES), None):
            return True
        time.sleep(0.01)
    return False


def handle(event: Event) -> BridgeReply:
    request = msgspec.convert(event.fields, TurnRequest)
    if not ClientSettings(read_start(event.notes).project).allows_auto_compaction():
        return {"watch": None}
    is_current = _is_written(event.transcript, request)
    situation = Situation(event.notes, event.transcript, event.now, whole_turn=True)
    pause, settings = pause_in_turn(situation, request["agent"]), situation.settings
    action = planner.mid_turn_action(pause, settings, event.now) if is_current else None
    # If the client does not follow an order, or nothing can be told, it is not tried again at once.
    is_stuck = action or not is_current or pause.clock.expires_at is None
    watch = planner.long_watch(pause.stakes.context) if is_stuck else planner.watch(pause, settings)
    reply = BridgeReply(watch=as_limits(watch))
    if action:
        order = order_for(action.kind, action.policy, pause, event.now)
        order["mid_turn"], order["agent"] = True, request["agent"]
        reply["lower"] = {"window": max(SMALLEST_WINDOW_TOKENS, pause.stakes.context), "order": order}
    return reply
