"""What the plugin's own actions saved or wasted, worked out from the calls that followed them."""

from __future__ import annotations

from collections import defaultdict
from itertools import takewhile

from cachehooks.cache.misses import expired, lost_tokens
from cachehooks.ledger.figures import Outcome
from cachehooks.ledger.load import Ledger
from cachehooks.pricing.book import PriceBook
from cachehooks.pricing.rates import Rates
from cachehooks.state.receipts import RECEIPTS, Receipt
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call, main_thread


def action_outcomes(ledger: Ledger, book: PriceBook) -> list[Outcome]:
    sessions, rows = set(RECEIPTS.sessions()), dict[str, Outcome]()
    for transcript in ledger.transcripts:
        if transcript.is_subagent or transcript.session_id not in sessions:
            continue
        calls = main_thread(transcript.all_calls)
        places, own = {call.id: n for n, call in enumerate(calls)}, {call.id for call in transcript.calls}
        by_call = defaultdict(list)
        for receipt in RECEIPTS.of(transcript.session_id):
            if receipt.after_call in places:
                by_call[receipt.after_call, receipt.action].append(receipt)
        for (call_id, action), receipts in by_call.items():
            previous, *following = calls[places[call_id] :]
            if own.isdisjoint(call.id for call in (previous, *following[:1])):
                continue
            row = rows.setdefault(action, Outcome(action))
            row.count += len(receipts)
            if rates := book.for_call(previous):
                spent = sum(_spent(receipt, rates) for receipt in receipts)
                gain = _gain(action, previous, following, rates)
                row.spent_usd = (row.spent_usd or 0) + spent
                row.saved_usd = (row.saved_usd or 0) + gain - spent
    return list(rows.values())


def _spent(receipt: Receipt, rates: Rates) -> float:
    return rates.cost(receipt.input_tokens, receipt.write_tokens, 0, receipt.read_tokens, receipt.output_tokens)


def _gain(action: str, previous: Call, following: list[Call], rates: Rates) -> float:
    if not following:
        return 0
    first = following[0]
    if action == "ping":
        rescued = expired(previous, first) and not lost_tokens(previous, first) and not first.marks & marks.COMPACTED
        return rates.miss_cost(first.first_read, previous.ttl) if rescued else 0
    if not first.marks & marks.COMPACTED:
        return 0
    # The new prompt's size is not known, so this understates what was removed.
    removed = max(0, previous.context + previous.output - first.first_context)
    gain = rates.write_cost(removed, first.ttl)
    if not expired(previous, first):  # without the action, the old context would have been read
        gain -= rates.miss_cost(max(0, previous.cached - first.first_read), first.ttl)
    for before, call in takewhile(lambda pair: not pair[1].marks & marks.COMPACTED, zip(following, following[1:])):
        gain += rates.write_cost(removed, call.ttl) if lost_tokens(before, call) else rates.cost(read=removed)
    return gain
