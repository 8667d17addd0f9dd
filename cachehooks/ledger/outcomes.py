"""What the plugin's own actions saved or wasted, worked out from the calls that followed them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from cachehooks.cache.clock import prefix_size
from cachehooks.cache.misses import expired, lost_tokens
from cachehooks.cache.stakes import REREAD_TOKENS, Stakes
from cachehooks.ledger.figures import Outcome
from cachehooks.ledger.load import Ledger
from cachehooks.pricing.book import PriceBook
from cachehooks.pricing.rates import Rates, Tiers
from cachehooks.state.receipts import RECEIPTS, Receipt
from cachehooks.system.client_settings import COMPACTS_BELOW_WINDOW, DEFAULT_WINDOW_TOKENS
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call

Receipts = dict[str, list[Receipt]]  # by the call that they follow


def action_outcomes(ledger: Ledger, book: PriceBook) -> list[Outcome]:
    sessions, rows = set(RECEIPTS.sessions()), dict[str, Outcome]()
    receipts_of = cache(_receipts_of)  # a session's subagents share them
    for transcript in ledger.transcripts:
        if transcript.session_id not in sessions:
            continue
        own, receipts = set(transcript.ids()), receipts_of(transcript.session_id)
        for call in transcript.calls:
            for receipt in receipts.get(call.id, ()):
                row = rows.setdefault(receipt.action, Outcome(receipt.action))
                row.count += 1
                if rates := book.for_call(call):
                    row.spent_usd = (row.spent_usd or 0) + _spent(receipt, rates)
                    row.saved_usd = (row.saved_usd or 0) - _spent(receipt, rates)
        calls = [call for call in transcript.all_calls if call.thread == transcript.all_calls[0].thread]
        for call, action, usd in _gains(calls, receipts, book):
            if call.id in own:
                row = rows.setdefault(action, Outcome(action))
                row.saved_usd = (row.saved_usd or 0) + usd
    return list(rows.values())


def _receipts_of(session_id: str) -> Receipts:
    receipts = defaultdict(list)
    for receipt in RECEIPTS.of(session_id):
        receipts[receipt.after_call].append(receipt)
    return receipts


def _spent(receipt: Receipt, rates: Rates) -> float:
    return rates.cost(receipt.input_tokens, receipt.write_tokens, 0, receipt.read_tokens, receipt.output_tokens)


def _gains(calls: list[Call], receipts: Receipts, book: PriceBook) -> Iterator[tuple[Call, str, float]]:
    """Follows the context as it would have been without us, until the client would have compacted it by itself."""
    removed, cause, prefix = 0, "", prefix_size(calls[0])
    for previous, call in zip(calls, calls[1:]):
        if not (rates := book.for_call(call)):
            continue
        actions = [receipt.action for receipt in receipts.get(previous.id, ())]
        is_compacted, has_expired = call.marks & marks.COMPACTED, expired(previous, call)
        would_miss = has_expired or bool(lost_tokens(previous, call))
        if "ping" in actions and has_expired and not (is_compacted or lost_tokens(previous, call)):
            yield call, "ping", rates.miss_cost(call.first_read, previous.ttl)
        if is_compacted and (ours := [action for action in actions if action != "ping"]):
            cause = ours[-1]
            # The new prompt's size is not known, so this understates what was removed.
            freed = max(0, previous.context + previous.output - call.first_context)
            reread = min(freed, REREAD_TOKENS) if cause == "compact" else 0
            # Without the action, a warm cache would have been read where this call wrote.
            rewritten = 0 if would_miss else max(0, previous.cached - freed - call.first_read)
            yield call, cause, -rates.miss_cost(rewritten + (0 if would_miss else reread), call.ttl)
            removed += freed - reread
        elif is_compacted:
            removed = 0
        if removed and call.context + removed >= DEFAULT_WINDOW_TOKENS - COMPACTS_BELOW_WINDOW:
            stakes = Stakes(call.context + removed, prefix, call.ttl, Tiers(rates, rates))
            yield call, cause, stakes.compaction(warm=not would_miss)
            removed = stakes.after_compaction + REREAD_TOKENS - call.context
        if removed:
            yield call, cause, rates.write_cost(removed, call.ttl) if would_miss else rates.cost(read=removed)
