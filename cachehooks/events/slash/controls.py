"""The slash commands that read or steer the running session."""

from __future__ import annotations

import re

from cachehooks.errors import UserError
from cachehooks.events.effects import Effect, compaction
from cachehooks.events.event import Event
from cachehooks.live.actions import pings_allowed
from cachehooks.live.situation import Situation
from cachehooks.live.trimming import plan_trim
from cachehooks.render.status import status_lines
from cachehooks.text import counted, local_time, money, tokens

LONGEST_KEEP_SECONDS = 24 * 3600


def status(event: Event) -> str:
    return "\n".join(status_lines(Situation(event.state, event.transcript)))


def quiet(event: Event, arguments: list[str]) -> str:
    if arguments == ["off"]:
        event.state.facts.drop("quiet")
        return "cachehooks warns in this session again."
    if arguments not in ([], ["on"]):
        raise UserError("Type /cachehooks:quiet to mute this session, or /cachehooks:quiet off.")
    event.state.facts.write("quiet")
    return "cachehooks is muted in this session. /cachehooks:quiet off undoes it."


def keep(event: Event, arguments: list[str]) -> str:
    if arguments == ["off"]:
        event.state.facts.write("keep", until=0)
        return "Keep-warm is off for this session."
    asked = re.fullmatch(r"(\d{1,4}(?:\.\d+)?)(h|m|min)", "".join(arguments).lower())
    seconds = float(asked[1]) * (3600 if asked[2] == "h" else 60) if asked else 0
    if not 0 < seconds <= LONGEST_KEEP_SECONDS:
        raise UserError("Say for how long, up to 24h: /cachehooks:keep 2h, 30m or off.")
    situation = Situation(event.state, event.transcript)
    if not event.bridge:
        raise UserError("Keep-warm needs a client that runs hooks modules (2.1.330 or later).")
    if not situation.is_warm:
        raise UserError(f"There is no warm cache to keep: it is {situation.cache_state}.")
    event.state.facts.write("keep", until=situation.now + seconds)
    pings, stakes = pings_allowed(situation), situation.stakes
    if not pings:
        return "No ping is due: none falls inside that time, or it would cost more than it protects."
    price = f", {money(pings * stakes.ping)} in all" if stakes.priced else ""
    until = local_time(situation.now + seconds)
    return f"Keeping the cache warm until {until}, or until pings stop paying: at most {counted(pings, 'ping')}{price}."


def trim(event: Event) -> tuple[str, list[Effect]]:
    situation = Situation(event.state, event.transcript)
    if not (event.bridge and situation.can_trim):
        raise UserError("Trimming needs Claude Code 2.1.358 or later; on older clients a resume undoes it.")
    if situation.settings.trim.mode == "off":
        raise UserError('Trimming is off: config.toml has mode = "off" under [trim].')
    if not situation.clock.call or not plan_trim(situation, "trim").freed:
        kept = tokens(situation.settings.trim.keep_tokens)
        raise UserError(f"Nothing to trim: no tool result beyond the newest {kept} tokens is safe to clear.")
    warning = " The cache is warm, so the next prompt rewrites what is left." if situation.is_warm else ""
    return f"Trimming.{warning}", [compaction("trim", situation.clock.gap, chosen=True)]
