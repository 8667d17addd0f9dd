"""The report's sentences, for the terminal and the page."""

from __future__ import annotations

from cachehooks.breakdown.things import KINDS, UNPLACED
from cachehooks.ledger.figures import Outcome, Summary, Totals
from cachehooks.text import counted, money, tokens

CLASS_LABELS = {
    "cache_read": "Cache reads",
    "cache_write": "Cache writes",
    "output": "Output",
    "input": "Uncached input",
}
KIND_LABELS = {kind: kind.replace("_", " ").capitalize() for kind in KINDS} | {UNPLACED: "Not placed"}
DOLLARS = "Dollars are API-equivalent; on a subscription, go by the shares."


def headline(totals: Totals) -> str:
    return f"{counted(totals.calls, 'call')} in {counted(totals.sessions, 'session')}: {money(totals.cost_usd)}"


def net_saving(actions: list[Outcome]) -> str:
    priced = [action.saved_usd for action in actions if action.saved_usd is not None]
    return f"Net saving so far from cachehooks' own actions: {money(sum(priced))}." if priced else ""


def unpriced_note(totals: Totals) -> str:
    if not totals.unpriced_calls:
        return ""
    models = ", ".join(totals.unpriced_models)
    return f"No price for {counted(totals.unpriced_calls, 'call')} ({models}). Add one under [prices] in config.toml."


def lacking_note(totals: Totals) -> str:
    """What the transcripts do not hold."""
    parts = {
        f"{counted(totals.unfinished_calls, 'call')} with no final output count": totals.unfinished_calls,
        f"{counted(totals.uncounted_calls, 'call')} with no usage at all": totals.uncounted_calls,
        f"{counted(totals.unlogged_compactions, 'compaction')} with no logged request": totals.unlogged_compactions,
    }
    lacking = [text for text, count in parts.items() if count]
    return f"Output and cost are a floor: the transcripts have {', '.join(lacking)}." if lacking else ""


def context_sentences(summary: Summary) -> list[str]:
    context, prefix = summary.context, summary.prefix
    mean, median, p90 = (tokens(size or 0) for size in (context.mean, context.median, context.p90))
    sentences = [f"Context per call: mean {mean}, median {median}, p90 {p90}."]
    if prefix.starts:
        sentences.append(
            f"A session's first call typically reads {tokens(prefix.shared_read_median or 0)} of shared prefix "
            f"and writes {tokens(prefix.project_write_median or 0)} for the project; "
            f"{prefix.cold_starts} of {prefix.starts} started fully cold."
        )
    return sentences
