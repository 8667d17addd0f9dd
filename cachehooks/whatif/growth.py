"""The study's cost model: how cumulative cost grows with turns, and what a session's next turns would cost."""

from __future__ import annotations

from itertools import accumulate
from math import log
from operator import mul
from statistics import median

from cachehooks.cache.stakes import Stakes
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.transcript import Transcript
from cachehooks.pricing.book import PriceBook
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import TTL_5M, Call, main_thread
from cachehooks.whatif.figures import Growth, Projection

FEWEST_TURNS = 20
NEXT_TURNS = 100


def _main_calls(transcript: Transcript) -> list[Call]:
    return [] if transcript.is_subagent else main_thread(transcript.calls)


def fit_power_law(costs: list[float]) -> tuple[float, float]:
    """(exponent, R²) of least squares on log cumulative cost against log turn number."""
    xs, ys, n = list(map(log, range(1, len(costs) + 1))), list(map(log, accumulate(costs))), len(costs)
    xx, yy, xy = (sum(map(mul, a, b)) - sum(a) * sum(b) / n for a, b in ((xs, xs), (ys, ys), (xs, ys)))
    return xy / xx, min(1, xy * xy / (xx * yy)) if yy > 0 else 1


def fit_growth(ledger: Ledger, book: PriceBook) -> Growth:
    fits = []
    for calls in map(_main_calls, ledger.transcripts):
        if len(calls) >= FEWEST_TURNS:
            # The first call pays for the prefix, a fixed cost that would flatten the curve.
            costs = [rates.call_cost(call) for call in calls[1:] if (rates := book.for_call(call))]
            if len(costs) == len(calls) - 1 and costs[0] > 0:
                fits.append(fit_power_law(costs))
    exponent, r_squared = map(median, zip(*fits)) if fits else (None, None)
    return Growth(len(fits), exponent, r_squared)


def project_session(ledger: Ledger, book: PriceBook, session_id: str | None) -> Projection | None:
    """The next turns of the named session, or of the latest, at its own typical growth and with no miss."""
    sessions = [t for t in ledger.transcripts if len(_main_calls(t)) > 1 and session_id in (None, t.session_id)]
    if not sessions:
        return None
    transcript = max(sessions, key=lambda t: t.calls[-1].at)
    calls = _main_calls(transcript)
    last, tiers = calls[-1], book.tiers(calls[-1].model, calls[-1].marks)
    if tiers is None:
        return None
    steps = [max(0, b.context - a.context) for a, b in zip(calls, calls[1:]) if not b.marks & marks.COMPACTED]
    growth, output = sum(steps) / max(1, len(steps)), sum(call.output for call in calls) / len(calls)
    stakes = Stakes(last.context + last.output, transcript.prefix, last.ttl or TTL_5M, tiers)

    def turns(context: int) -> float:
        sizes = (context + growth * turn for turn in range(NEXT_TURNS))
        return sum(tiers.at(n).cost(read=n, output=output) + tiers.at(n).write_cost(growth, stakes.ttl) for n in sizes)

    return Projection(
        session_id=transcript.session_id,
        turns=NEXT_TURNS,
        context_tokens=stakes.context,
        as_is_usd=turns(stakes.context),
        compacted_usd=stakes.compaction(warm=True) + turns(stakes.after_compaction),
    )
