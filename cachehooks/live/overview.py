"""The clocks of many sessions at once."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import NamedTuple

from cachehooks.cache.clock import Clock
from cachehooks.cache.stakes import Stakes
from cachehooks.live.notes import SessionNotes
from cachehooks.live.situation import Situation
from cachehooks.policy.switches import switched_on
from cachehooks.system.workers import CAN_FORK, map_on_all_cores

SESSIONS_PER_JOB = 100


class Named(NamedTuple):
    session_id: str
    transcript: str


class Glance(NamedTuple):
    """What a listing needs of a situation."""

    named: Named
    project: str
    now: float
    state: str
    why_unknown: str
    clock: Clock
    stakes: Stakes
    policies: list[str]
    is_muted: bool

    @property
    def is_warm(self) -> bool:
        return self.state in ("warm", "expiring")


def glance_at(situation: Situation) -> Glance:
    return Glance(
        Named(situation.notes.id, situation.transcript),
        situation.start.project or situation.tail.folder,
        situation.now,
        situation.cache_state,
        situation.why_unknown,
        situation.clock,
        situation.stakes,
        switched_on(situation.settings),
        situation.is_muted,
    )


def _glances(sessions: Sequence[Named]) -> list[Glance]:
    return [glance_at(Situation(SessionNotes(name), path, time.time())) for name, path in sessions]


def _urgency(glance: Glance) -> tuple[bool, float, float]:
    minute = (glance.clock.expires_at or 0) // 60 if glance.is_warm else 0
    return not glance.is_warm, minute, -(glance.stakes.usd(glance.stakes.stake) or 0)


def overview(sessions: Sequence[Named]) -> list[Glance]:
    """Soonest expiry first, to the minute, and then the largest stake."""
    jobs = [sessions[start : start + SESSIONS_PER_JOB] for start in range(0, len(sessions), SESSIONS_PER_JOB)]
    parts = map_on_all_cores(_glances, jobs) if CAN_FORK and len(jobs) > 2 else map(_glances, jobs)
    return sorted((glance for part in parts for glance in part), key=_urgency)
