"""Finds the set of policies that adds the most to what today's client saves by itself."""

from __future__ import annotations

from cachehooks.policy.switches import SWITCHES
from cachehooks.whatif.bills import Bills
from cachehooks.whatif.policies import CLIENT_ALONE, Policies, client_settings

WORTH_A_SETTING = 0.002  # of the bill
WORTH_MORE_INTERRUPTIONS = 1.25  # times the saving
RIVALS = frozenset({"ttl_5m", "ttl_1h"})


def _best_of(candidates: list[str], bills: Bills, margin: float) -> Policies:
    """Adds the best while one earns its margin, and then drops any that later ones made needless."""
    chosen = CLIENT_ALONE
    while options := [chosen | {name} for name in candidates if name not in chosen and not chosen | {name} >= RIVALS]:
        bills.prepare(options)
        best = min(options, key=lambda policies: bills[policies].usd)
        if bills[chosen].usd - bills[best].usd <= margin:
            break
        chosen = best
    for name in candidates:
        if name in chosen and bills[chosen - {name}].usd - bills[chosen].usd <= margin:
            chosen -= {name}
    return chosen


def best_policies(bills: Bills) -> Policies:
    """A smaller window compacts mostly in mid-turn, so it is weighed as a rival to our own policies."""
    margin, settings = WORTH_A_SETTING * bills[frozenset()].usd, list(client_settings())
    plain = _best_of(settings, bills, margin)
    ours = _best_of([*(name for name in settings if name != "compact_window"), *SWITCHES], bills, margin)
    plain_adds, ours_adds = (bills[CLIENT_ALONE].usd - bills[policies].usd for policies in (plain, ours))
    if bills[plain].compactions_mid_turn <= bills[ours].compactions_mid_turn:
        return plain if plain_adds >= ours_adds - margin else ours
    return plain if plain_adds > WORTH_MORE_INTERRUPTIONS * ours_adds else ours
