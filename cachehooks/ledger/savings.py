"""What each remedy would have saved, net of what it costs."""

from __future__ import annotations

from cachehooks.cache.misses import Miss, extra_cost
from cachehooks.cache.remedies import CASES
from cachehooks.cache.stakes import UNKNOWN_PRICES, Stakes
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.tally import Tally
from cachehooks.ledger.transcript import Transcript
from cachehooks.pricing.book import PriceBook
from cachehooks.settings.schema import KeepWarm, Warn
from cachehooks.transcript.calls import TTL_5M, Call


def saving_of(call: Call, miss: Miss, transcript: Transcript, book: PriceBook) -> float:
    """For one miss, at the usual ratios if its model has no price. A longer TTL has a further cost: `hour_premium`."""
    means, tiers = CASES[miss.why.case].means, book.tiers(call.model, call.marks) or UNKNOWN_PRICES
    stakes = Stakes(call.first_read + miss.lost, transcript.prefix, call.ttl or TTL_5M, tiers)
    extra = extra_cost(miss.lost, call, stakes.rates)
    if means == "compaction":
        kept = max(0, stakes.after_compaction - call.first_read)
        paid = stakes.summary(warm=True) + stakes.rates.write_cost(kept, stakes.ttl)
        return max(0, extra + stakes.rates.cost(read=miss.lost) - paid)
    if means == "pings":
        interval = stakes.ttl - Warn().lead(stakes.ttl)
        pings = miss.gap // interval
        return max(0, extra - pings * stakes.ping) if pings * interval <= KeepWarm().max_minutes * 60 else 0
    return 0 if means == "none" else extra


def hour_premium(tallies: list[Tally], rescued: list[tuple[Call, Miss]], subagents: bool, book: PriceBook) -> float:
    """What the 1h price adds to the 5m writes that would be left."""
    groups = [(t.rates, t.sums.write - t.sums.write_1h) for t in tallies if t.subagent == subagents]
    groups += [(book.for_call(call), -min(miss.lost, call.write - call.write_1h)) for call, miss in rescued]
    return sum(rates.cost(0, count, count) - rates.cost(0, count) for rates, count in groups if rates)


def small_window_saving(ledger: Ledger, book: PriceBook) -> tuple[float, int]:
    """(dollars, compactions) had the client compacted at a 200k window, reading some files again after each."""
    saved, count = 0.0, 0
    for transcript in ledger.transcripts:
        effect = transcript.digest.small_window
        for compaction in effect.compactions:
            model, context, surcharges = compaction.key
            if tiers := book.tiers(model, surcharges):
                stakes = Stakes(compaction.context, transcript.prefix, compaction.ttl, tiers)
                rewrite = tiers.at(context).miss_cost(compaction.left, compaction.ttl) if compaction.is_warm else 0
                saved, count = saved - stakes.summary(compaction.is_warm) - rewrite, count + 1
        for key, tokens in effect.spared_reads.items():
            saved += rates.cost(read=tokens) if (rates := book.rates(*key)) else 0
        for (key, ttl), tokens in effect.spared_writes.items():
            saved += rates.write_cost(tokens, ttl) if (rates := book.rates(*key)) else 0
    return saved, count
