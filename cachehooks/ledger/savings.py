"""What each remedy would have saved, net of what it costs."""

from __future__ import annotations

from cachehooks.cache.clock import prefix_size
from cachehooks.cache.misses import Miss, extra_cost
from cachehooks.cache.remedies import CASES
from cachehooks.cache.stakes import REREAD_TOKENS, UNKNOWN_PRICES, Stakes
from cachehooks.ledger.load import Ledger, Transcript
from cachehooks.ledger.tally import Tally
from cachehooks.pricing.book import PriceBook
from cachehooks.settings.schema import KeepWarm, Warn
from cachehooks.system.client_settings import COMPACTS_BELOW_WINDOW, SMALL_WINDOW_TOKENS
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import TTL_5M, Call


def _stakes(context: int, call: Call, transcript: Transcript, book: PriceBook) -> Stakes:
    tiers = book.tiers(call.model, call.marks) or UNKNOWN_PRICES
    return Stakes(context, prefix_size(transcript.all_calls[0]), call.ttl or TTL_5M, tiers)


def saving_of(call: Call, miss: Miss, transcript: Transcript, book: PriceBook) -> float:
    """For one miss, at the usual ratios if its model has no price. A longer TTL has a further cost: `hour_premium`."""
    means, stakes = CASES[miss.why.case].means, _stakes(call.first_read + miss.lost, call, transcript, book)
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
    groups = [(t.rates, t.write - t.write_1h) for t in tallies if t.subagent == subagents]
    groups += [(book.for_call(call), -min(miss.lost, call.write - call.write_1h)) for call, miss in rescued]
    return sum(rates.cost(0, count, count) - rates.cost(0, count) for rates, count in groups if rates)


def small_window_saving(ledger: Ledger, book: PriceBook) -> tuple[float, int]:
    """(dollars, compactions) had the client compacted at a 200k window, reading some files again after each."""
    limit, saved, count = SMALL_WINDOW_TOKENS - COMPACTS_BELOW_WINDOW, 0.0, 0
    for transcript in ledger.transcripts:
        if transcript.failures or max([call.context for call in transcript.calls]) <= SMALL_WINDOW_TOKENS:
            continue
        removed, size = 0, 0
        for call in transcript.calls:
            if call.thread != transcript.calls[0].thread or not (rates := book.for_call(call)):
                continue
            removed = 0 if call.marks & marks.COMPACTED else max(0, removed - max(0, size - call.context))
            size, is_warm = min(size, call.context), call.id not in transcript.misses
            if size - removed > limit:
                stakes = _stakes(size - removed, call, transcript, book)
                left = stakes.after_compaction + REREAD_TOKENS
                saved -= stakes.summary(is_warm) + is_warm * rates.miss_cost(left, stakes.ttl)
                removed, count = size - left, count + 1
            saved += rates.cost(read=removed) if is_warm else rates.write_cost(removed, call.ttl)
            size = call.context
    return saved, count
