"""The policy comparison, in words for a reader who has not met the policies."""

from __future__ import annotations

from cachehooks.render import policies as words
from cachehooks.render.page.figures import Policy, PolicyFigures, SessionSaving
from cachehooks.text import counted
from cachehooks.whatif.figures import Comparison, Growth, PolicyRow

FEWEST_CALLS = 20  # in fewer, a share of the bill says nothing about the next session
EXPLANATIONS = {
    "compact_when_due": "Adds up what reading the history again has cost, and compacts once that is more than a "
    "compaction would cost. It waits for a pause, and acts in mid-turn only when well overdue.",
    "compact_before_expiry": "Compacts a large, idle session just before its cache lapses, while reading it is cheap. "
    "You come back to a small context, and not to a rewrite of the whole one.",
    "trim_when_cold": "Once the cache has lapsed, all of the context has to be written again. "
    "This clears old tool results first, so that there is less to write.",
    "bounded_history": "When the context passes a size that you set, clears old tool results in one batch, "
    "if the cheaper calls after it will repay the rewrite.",
    "keep_warm": "Sends a tiny request just before an idle session's cache lapses. That renews it at the read price.",
    "compact_window": "A setting of the client's own, which makes it compact at a smaller context than it would.",
    "ttl_5m": "Makes each cache write cheaper. In return, any pause of over five minutes loses the cache.",
    "ttl_1h": "Keeps the cache through pauses of up to an hour. In return, each cache write is dearer.",
    "subagent_ttl_1h": "Keeps a subagent's cache while it waits for over five minutes, as on a slow command.",
    "align_prunes": "What would have been saved had the client pruned only when its cache was cold anyway.",
    "batch_prunes": "What would have been saved had the client pruned once, deeply, where it pruned several times.",
    "stable_resume": "What would have been saved had every resume inside the TTL sent the same prefix as before.",
}


def why_not_compared(whatif: Comparison, replayed_calls: int) -> str:
    if not replayed_calls:
        return "An export does not say what was in the context, so policies cannot be replayed on it."
    if not whatif.baseline_usd:
        return "These calls have no known price, so policies cannot be compared."
    if (priced := replayed_calls - whatif.unpriced_calls) < FEWEST_CALLS:
        return f"{counted(priced, 'call')} {'is' if priced == 1 else 'are'} too few to compare policies on."
    return ""


def _policy(row: PolicyRow, recommended: list[str], is_compared: bool) -> Policy:
    return Policy(
        name=row.name,
        title=row.what,
        explanation=EXPLANATIONS[row.name],
        side_effects=words.side_effects([row.name]),
        upper_bound=row.upper_bound,
        is_on=row.is_on,
        is_recommended=row.name in recommended,
        config_toml=row.config_toml,
        client_settings=row.client_settings,
        saving=row if is_compared else None,
    )


def policy_figures(
    whatif: Comparison, obstacle: str, left_out: int, growth: Growth, savings: list[SessionSaving]
) -> PolicyFigures:
    """With an `obstacle`, it says only what each policy does. `left_out` counts the calls from exports."""
    best = whatif.recommendation
    recommended = [] if obstacle else best.policies
    policies = [_policy(row, recommended, not obstacle) for row in whatif.policies]
    if obstacle:
        return PolicyFigures(conclusion=obstacle, policies=policies)
    notes = [
        f"Left out: {counted(left_out, 'call')} from exports, which cannot be replayed." if left_out else "",
        f"Left out: {counted(whatif.unpriced_calls, 'call')} with no known price." if whatif.unpriced_calls else "",
        *whatif.assumptions,
        words.growth_sentence(growth),
    ]
    baseline = whatif.baseline_usd or 0
    return PolicyFigures(
        conclusion=words.saving_sentence(best) if recommended else words.NOTHING_PAYS,
        policies=policies,
        recommendation=best,
        recorded_usd=baseline,
        client_usd=baseline - (whatif.client_saved_usd or 0),
        recommended_usd=baseline - (best.saved_usd or 0),
        client=words.client_sentence(whatif.client),
        upgrade=words.upgrade_sentence(best.upgrade_to),
        side_effects=words.side_effects(recommended),
        notes=list(filter(None, notes)),
        sessions=savings,
    )
