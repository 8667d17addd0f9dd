"""What a user can do with a cold session, each at its full price."""

from __future__ import annotations

from typing import Literal, NamedTuple

from cachehooks.cache.stakes import Stakes
from cachehooks.live.situation import Situation
from cachehooks.policy import clearing


class Option(NamedTuple):
    kind: Literal["send", "trim", "compact"]
    usd: float
    context: int  # that the prompt then sends
    is_cheapest: bool = False


def _marked(options: list[Option]) -> list[Option]:
    cheapest = min(options, key=lambda option: option.usd)
    return [option._replace(is_cheapest=option is cheapest) for option in options]


def plain_options(stakes: Stakes) -> list[Option]:
    """Those that need no module."""
    compact = Option("compact", stakes.compaction(warm=False), stakes.after_compaction)
    return _marked([Option("send", stakes.rewrite, stakes.context), compact])


def all_options(situation: Situation) -> list[Option]:
    """This reads the whole present history."""
    stakes, trim = situation.stakes, situation.settings.trim
    options = plain_options(stakes)
    if situation.client.edits and trim.mode != "off" and (cleared := clearing.to_trim(situation.items, trim)):
        left = stakes._replace(context=max(stakes.prefix, stakes.context - clearing.freed_by(cleared)))
        options.insert(1, Option("trim", left.rewrite, left.context))
    return _marked(options)
