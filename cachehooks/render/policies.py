"""Sentences about policies, for the terminal and the page."""

from __future__ import annotations

from collections.abc import Collection

from cachehooks.render.layout import percent
from cachehooks.text import counted, money, tokens
from cachehooks.whatif.figures import Growth, Projection, Recommendation, Saving

NOTHING_PAYS = "No further policy would have saved enough on today's client."
SIDE_EFFECTS = {
    ("compact_when_due", "compact_before_expiry", "compact_window"): (
        "Besides money, a compaction costs the detail that its summary leaves out, Claude's earlier thinking, and, "
        "after a resume, the /rewind points from before it."
    ),
    ("compact_when_due", "compact_before_expiry"): "Your own prompts and answers are kept after the summary.",
    ("trim_when_cold", "bounded_history"): (
        "Clearing old tool results drops Claude's earlier thinking and, after a resume, the /rewind points from "
        "before it. Claude can read the results again."
    ),
    ("keep_warm",): "Keep-warm spends tokens while you are away, up to a cap, and stops at the first ping that misses.",
    ("ttl_1h", "subagent_ttl_1h"): "On the 1-hour TTL each write costs 60% more; the saving is net of that.",
}


def _amount(saving: Saving) -> str:
    return f"{money(saving.saved_usd)} ({percent(saving.saved_share)})"


def _compactions(saving: Saving) -> str:
    counts = f", with {counted(saving.compactions, 'compaction')}, {saving.compactions_mid_turn:,} in mid-turn"
    return counts if saving.compactions else ""


def client_sentence(client: Saving) -> str:
    if not client.compactions:
        return ""
    return f"Today's client would have saved {_amount(client)} by itself{_compactions(client)}."


def saving_sentence(best: Recommendation) -> str:
    ours = "" if best.added_usd == best.saved_usd else f", {money(best.added_usd)} of it beyond today's client"
    return f"{' + '.join(best.policies)} would have saved {_amount(best)}{ours}{_compactions(best)}."


def upgrade_sentence(version: str | None) -> str:
    return f"Upgrade first: this takes Claude Code {version} or later (`claude update`)." if version else ""


def side_effects(policies: Collection[str]) -> list[str]:
    return [text for names, text in SIDE_EFFECTS.items() if any(name in policies for name in names)]


def growth_sentence(fit: Growth | None) -> str:
    if not (fit and fit.sessions):
        return ""
    return (
        f"Cumulative cost grows as turns^{fit.exponent:.2f} (R² {fit.r_squared:.3f}; medians over "
        f"{counted(fit.sessions, 'session')}). 1 is a steady cost per turn, 2 a history that only grows."
    )


def projection_sentence(projection: Projection | None) -> str:
    if not projection:
        return ""
    return (
        f"The next {projection.turns} turns of {projection.session_id[:8]} "
        f"({tokens(projection.context_tokens)} tokens) would cost {money(projection.as_is_usd)}, "
        f"or {money(projection.compacted_usd)} after compacting now."
    )
