"""The slash commands that read or steer the running session."""

from __future__ import annotations

import re

from cachehooks.errors import UserError
from cachehooks.events.effects import start_action
from cachehooks.events.event import Event
from cachehooks.events.wire import Effect
from cachehooks.live.messages import LOSSES
from cachehooks.live.situation import Situation
from cachehooks.policy import clearing
from cachehooks.policy.planner import ping_budget
from cachehooks.render.status import status_lines
from cachehooks.text import counted, local_time, money, tokens

LONGEST_KEEP_SECONDS = 24 * 3600

Said = tuple[str, list[Effect]]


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
        return "Keep-warm is off for this session.", []
    asked = re.fullmatch(r"(\d{1,4}(?:\.\d+)?)(h|m|min)", "".join(arguments).lower())
    seconds = float(asked[1]) * (3600 if asked[2] == "h" else 60) if asked else 0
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
    if not (event.bridge and situation.client.trims):
        raise UserError("Trimming needs Claude Code 2.1.358 or later; on older clients a resume undoes it.")
    if situation.settings.trim.mode == "off":
        raise UserError('Trimming is off: config.toml has mode = "off" under [trim].')
    if not situation.clock.call or not clearing.to_trim(situation.items, situation.settings.trim):
        kept = tokens(situation.settings.trim.keep_tokens)
        raise UserError(f"Nothing to trim: no tool result beyond the newest {kept} tokens is safe to clear.")
    warning = " The cache is warm, so the next prompt rewrites what is left." if situation.is_warm else ""
    return f"Trimming. This {LOSSES}.{warning}", [start_action("trim", situation, chosen=True)]


CONTROLS = {"status": status, "quiet": quiet, "keep": keep, "trim": trim}
