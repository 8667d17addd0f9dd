"""The slash commands that read or steer the running session."""

from __future__ import annotations

import re
from datetime import datetime, timedelta

from cachehooks.errors import UserError
from cachehooks.events.effects import start_action
from cachehooks.events.event import Event
from cachehooks.events.wire import Effect
from cachehooks.live import action_lines
from cachehooks.live.messages import LOSSES
from cachehooks.live.situation import Situation
from cachehooks.policy import clearing
from cachehooks.policy.absence import absence_plans
from cachehooks.policy.planner import ping_budget
from cachehooks.render.status import status_lines
from cachehooks.text import counted, local_time, money, tokens

LONGEST_KEEP_SECONDS = 24 * 3600
USUAL_ABSENCE, BACK_AT_HOUR = "2h", 8

Said = tuple[str, list[Effect]]


def _seconds(arguments: list[str]) -> float:
    """Of 2h, 90 min, 1h30m or 1.5 hours; 0 for anything else."""
    number = r"(\d{1,4}(?:\.\d+)?)"
    asked = re.fullmatch(rf"(?:{number}h(?:rs?|ours?)?)?(?:{number}m(?:ins?|inutes?)?)?", "".join(arguments).lower())
    return float(asked[1] or 0) * 3600 + float(asked[2] or 0) * 60 if asked else 0


def status(event: Event, arguments: list[str]) -> Said:
    return "\n".join(status_lines(Situation(event.notes, event.transcript, event.now))), []


def quiet(event: Event, arguments: list[str]) -> Said:
    if arguments == ["off"]:
        event.notes.facts.quiet.drop()
        return "cachehooks warns in this session again.", []
    if arguments not in ([], ["on"]):
        raise UserError("Type /cachehooks:quiet to mute this session, or /cachehooks:quiet off.")
    event.notes.facts.quiet.claim()
    return "cachehooks is muted in this session. /cachehooks:quiet off undoes it.", []


def keep(event: Event, arguments: list[str]) -> Said:
    if arguments == ["off"]:
        event.notes.facts.keep_until.write(0)
        event.notes.facts.away.drop()
        return "Keep-warm is off for this session.", []
    seconds = _seconds(arguments)
    if not 0 < seconds <= LONGEST_KEEP_SECONDS:
        raise UserError("Say for how long, up to 24h: /cachehooks:keep 2h, 30m or off.")
    situation = Situation(event.notes, event.transcript, event.now)
    if not event.bridge:
        raise UserError("Keep-warm needs a client that runs hooks modules (2.1.330 or later).")
    if not situation.is_warm:
        raise UserError(f"There is no warm cache to keep: it is {situation.cache_state}.")
    event.notes.facts.keep_until.write(situation.now + seconds)
    pings, stakes = ping_budget(situation.pause, situation.settings), situation.stakes
    if not pings:
        return "No ping is due: none falls inside that time, or it would cost more than it protects.", []
    price = f", {money(pings * stakes.ping)} in all" if stakes.priced else ""
    until = local_time(situation.now + seconds)
    cap = f"at most {counted(pings, 'ping')}{price}"
    return f"Keeping the cache warm until {until}, or until pings stop paying: {cap}.", []


def trim(event: Event, arguments: list[str]) -> Said:
    situation = Situation(event.notes, event.transcript, event.now)
    if not (event.bridge and situation.client.edits):
        raise UserError("Trimming needs Claude Code 2.1.358 or later; on older clients a resume undoes it.")
    if situation.settings.trim.mode == "off":
        raise UserError('Trimming is off: config.toml has mode = "off" under [trim].')
    if not situation.clock.call or not clearing.to_trim(situation.items, situation.settings.trim):
        kept = tokens(situation.settings.trim.keep_tokens)
        raise UserError(f"Nothing to trim: no tool result beyond the newest {kept} tokens is safe to clear.")
    warning = " The cache is warm, so the next prompt rewrites what is left." if situation.is_warm else ""
    return f"Trimming. This {LOSSES}.{warning}", [start_action("trim", "trim", situation)]


def _until_morning(now: float) -> float:
    today = datetime.fromtimestamp(now).replace(hour=BACK_AT_HOUR, minute=0, second=0, microsecond=0)
    return (today + timedelta(days=today.timestamp() <= now)).timestamp() - now


def away(event: Event, arguments: list[str]) -> Said:
    is_night = [word.lower() for word in arguments] in (["tonight"], ["overnight"], ["tomorrow"])
    seconds = _until_morning(event.now) if is_night else _seconds(arguments or [USUAL_ABSENCE])
    if seconds <= 0:
        raise UserError("Say for how long: /cachehooks:away 2h, 45m or tonight.")
    situation = Situation(event.notes, event.transcript, event.now)
    if not situation.is_warm:
        state = situation.cache_state
        return f"Doing nothing: the cache is {state}{', so a rewrite is due anyway' if state == 'cold' else ''}.", []
    back_at = event.now + seconds
    plans = absence_plans(situation.pause, situation.settings, back_at)
    best = plans[0].kind
    event.notes.facts.away.write({"gap": situation.clock.gap, "until": back_at if best == "ping" else 0})
    line = action_lines.away(plans, situation.stakes, back_at, event.now, situation.client.acts)
    return line, [start_action("compact", "away", situation)] if best == "compact" and situation.client.acts else []


CONTROLS = {"status": status, "quiet": quiet, "keep": keep, "trim": trim, "away": away}
