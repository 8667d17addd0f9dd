"""A thread's calls as the steps at which a policy could matter. Runs of ordinary hits are only summed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from cachehooks.cache.clock import prefix_size
from cachehooks.cache.misses import SMALLEST_LOSS, shrinkage
from cachehooks.ledger.load import Ledger, Transcript
from cachehooks.policy.rules import action_delay
from cachehooks.pricing.book import PriceBook
from cachehooks.pricing.rates import Rates
from cachehooks.settings.schema import Settings
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import TTL_1H, TTL_5M, Call

UNPRICED = Rates(0, 0, 0, 0, 0)


class Step(Struct, gc=False):
    call: Call
    previous: Call | None
    rates: Rates
    number: int  # of the call in its thread
    results: int  # how many of the thread's tool results have arrived
    gap: float = 0
    lost: int = 0
    cause: str = ""
    shrunk: int = 0
    # The ordinary hits that follow, up to the next step.
    hits: int = 0
    hits_input: int = 0
    hits_write: int = 0
    hits_write_1h: int = 0
    hits_read: int = 0
    hits_output: int = 0


class History(Struct):
    steps: list[Step]
    result_sizes: list[int]
    last: Call
    prefix: int
    is_main: bool
    advisors_usd: float


def histories(ledger: Ledger, book: PriceBook, settings: Settings) -> Iterator[History]:
    for transcript in ledger.transcripts:
        threads = defaultdict(list)
        for call in transcript.calls:
            threads[call.thread].append(call)
        firsts = {call.thread: call for call in reversed(transcript.history)}
        # A fork's first own call, or the first inside a date range, still has a call before it.
        before = {} if transcript.calls is transcript.history else {c.id: p for p, c in transcript.pairs()}
        for name, calls in threads.items():
            history = History([], [], calls[-1], prefix_size(firsts[name]), not (name or transcript.is_subagent), 0)
            _fill(history, calls, before.get(calls[0].id), transcript, book, settings)
            yield history


def _fill(
    history: History,
    calls: list[Call],
    previous: Call | None,
    transcript: Transcript,
    book: PriceBook,
    settings: Settings,
) -> None:
    shortest_gap = min(action_delay(TTL_5M, settings), action_delay(TTL_1H, settings))
    high, misses, sizes = settings.bounded_history.high_tokens, transcript.misses, history.result_sizes
    step = None
    for number, call in enumerate(calls):
        rates = book.rates(call.model, call.context, call.marks) or UNPRICED
        for advisor in call.advisors:
            history.advisors_usd += (book.for_call(advisor) or UNPRICED).call_cost(advisor)
        if previous is None:
            history.steps.append(step := Step(call, None, rates, number, 0))
            previous = call
            continue
        growth, gap = call.first_context - previous.context, call.started - previous.started
        from_tools = call.marks & marks.TOOL_RESULT
        if from_tools and growth > previous.output and not call.marks & (marks.PROMPT | marks.SKILL | marks.COMPACTED):
            sizes.append(growth - previous.output)
        if (
            step
            and gap < shortest_gap
            and rates is step.rates
            and growth > -SMALLEST_LOSS
            and (from_tools or previous.context + previous.output <= high)
            and call.read
            and call.id not in misses
            and not call.marks & marks.COMPACTED
        ):
            step.hits += 1
            step.hits_input += call.input
            step.hits_write += call.write
            step.hits_write_1h += call.write_1h
            step.hits_read += call.read
            step.hits_output += call.output
        else:
            step = Step(call, previous, rates, number, len(sizes), gap if previous.started else 0)
            step.shrunk = 0 if call.marks & marks.COMPACTED else shrinkage(previous, call)
            if miss := misses.get(call.id):
                step.lost, step.cause = miss.lost, miss.cause
            history.steps.append(step)
        previous = call
