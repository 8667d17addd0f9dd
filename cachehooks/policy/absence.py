"""What each way through an absence of known length costs, up to and with the first request after it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from cachehooks.policy.pause import Pause
from cachehooks.policy.planner import idle_limit, ping_budget
from cachehooks.settings.schema import Settings


class Plan(NamedTuple):
    kind: Literal["nothing", "ping", "compact"]
    usd: float
    pings: int = 0


def absence_plans(pause: Pause, settings: Settings, back_at: float) -> list[Plan]:
    """The cheapest first. The cache must be warm."""
    clock, stakes = pause.clock, pause.stakes
    read = stakes.rates.cost(read=stakes.context)
    if back_at <= (clock.expires_at or 0):
        return [Plan("nothing", read)]
    plans = [Plan("nothing", stakes.rewrite)]
    if not clock.awaits_tool:
        plans.append(Plan("compact", stakes.compaction(warm=True)))
    pings = ping_budget(pause._replace(keep_until=back_at, awaits_background=False), settings) - clock.pings
    if pause.client.acts and (clock.expires_at or 0) + pings * idle_limit(stakes.ttl, settings) >= back_at:
        plans.append(Plan("ping", pings * stakes.ping + read, pings))
    return sorted(plans, key=lambda plan: plan.usd)
