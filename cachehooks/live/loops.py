"""The main thread or a subagent in mid-turn, as the planner sees it."""

from __future__ import annotations

import os
from glob import escape, glob

from cachehooks.cache.clock import Clock, clock_after, prefix_size
from cachehooks.cache.stakes import stakes_of
from cachehooks.live.situation import Situation
from cachehooks.policy.burden import burden_after, no_burden
from cachehooks.policy.pause import Pause
from cachehooks.system.paths import safe_name
from cachehooks.transcript.find import SUFFIX
from cachehooks.transcript.lines import open_transcript
from cachehooks.transcript.scan import Scan


def transcript_of(session: str, agent: str) -> str:
    """Empty if the subagent has written none."""
    if not agent:
        return session
    pattern = os.path.join(escape(session.removesuffix(SUFFIX)), "**", f"agent-{safe_name(agent)}{SUFFIX}")
    return next(iter(glob(pattern, recursive=True)), "")


def pause_in_turn(situation: Situation, agent: str) -> Pause:
    """It goes by the last call's size, as the newest results may not be written yet."""
    pause = _of_subagent(situation, agent) if agent else situation.pause
    if (call := pause.clock.call) and not pause.clock.compacted:
        clock = pause.clock._replace(maybe_warm_until=0)  # the request that those results call for has not gone yet
        return pause._replace(clock=clock, stakes=pause.stakes._replace(context=call.context + call.output))
    return pause


def _of_subagent(situation: Situation, agent: str) -> Pause:
    scan, clock = Scan(), Clock()
    if path := transcript_of(situation.transcript, agent):
        with open_transcript(path) as file:
            scan.read(file)
    if calls := scan.calls:
        clock = clock_after(calls[-1], prefix_size(calls[0]), calls[-1].ttl, calls[-1].context)
    stakes = stakes_of(clock, situation.book, situation.start.summary_ttl)
    return Pause(
        clock, stakes, situation.client, list, lambda: burden_after(no_burden(clock.prefix), calls, clock.prefix)
    )
