"""Notices caching that does not work at all, as behind some gateways. It judges by what should have been read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import groupby

from msgspec import Struct

from cachehooks.cache.misses import Miss, extra_cost, uncached_tokens
from cachehooks.pricing.book import PriceBook
from cachehooks.pricing.models import is_claude
from cachehooks.text import counted, money, tokens
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import SMALLEST_LOSS, Call, with_previous

FEWEST_FAILURES, SMALLEST_SHARE, LONGEST_CHANCE_RUN = 3, 0.4, 5
UNEXPLAINED = ("matched", "changed_on_the_way", "server_reason", "no_evidence")
# kind of fault: (what is wrong, what to do)
FAULTS = {
    "stripped": (
        "repeated context was never cached",
        "A gateway or proxy is probably dropping the cache marks. Have it pass `cache_control` and the "
        "`anthropic-beta` header on, or compare a session without ANTHROPIC_BASE_URL.",
    ),
    "disabled": ("the client asked for no caching", "Unset DISABLE_PROMPT_CACHING, and any variable that starts so."),
    "unsupported": ("this provider reported no caching", "See whether it has a cache for this model."),
    "rewritten": (
        "call after call missed, with no change that the client shows",
        "A proxy or gateway is probably editing each request, or spreading them over accounts. "
        "Compare a session without ANTHROPIC_BASE_URL.",
    ),
}


class Failure(Struct, array_like=True, gc=False):
    """One call of a thread in which caching does not work."""

    call_id: str
    fault: str
    tokens: int  # that it should have read
    new_tokens: int  # that a working cache would have had to write


class Broken(Struct):
    fault: str
    calls: int
    tokens: int
    avoidable_usd: float | None
    text: str


def _failure(previous: Call, call: Call, miss: Miss | None) -> Failure | None:
    if miss and miss.why.case in UNEXPLAINED and miss.lost > call.first_read:
        return Failure(call.id, "rewritten", miss.lost, 0)
    if previous.context - previous.cached > previous.cached / 4 and (uncached := uncached_tokens(previous, call)):
        fault = "disabled" if call.marks & marks.CACHING_OFF else "stripped" if is_claude(call.model) else "unsupported"
        return Failure(call.id, fault, uncached, max(0, call.first_context - previous.context))
    return None


def find_failures(calls: list[Call], misses: Mapping[str, Miss]) -> list[Failure]:
    """A few scattered ones are chance. They count where they are much of a thread, or come in a long run."""
    suspects = sum(miss.why.case in UNEXPLAINED for miss in misses.values())
    suspects += len([call for call in calls if call.context - call.cached >= SMALLEST_LOSS])
    if suspects < FEWEST_FAILURES:
        return []
    threads: dict[str, list[Failure | None]] = defaultdict(list)
    for previous, call in with_previous(calls):
        miss = misses.get(call.id)
        if failure := _failure(previous, call, miss):
            threads[call.thread].append(failure)
        elif not miss:  # one with a cause of its own says nothing either way
            threads[call.thread].append(None)
    found: list[Failure] = []
    for outcomes in threads.values():
        failures = [failure for failure in outcomes if failure]
        if len(failures) >= max(FEWEST_FAILURES, SMALLEST_SHARE * len(outcomes)):
            found += failures
        elif len(failures) > LONGEST_CHANCE_RUN:
            runs = (list(run) for failed, run in groupby(outcomes, bool) if failed)
            found += [failure for run in runs if len(run) > LONGEST_CHANCE_RUN for failure in run if failure]
    return found


def _avoidable(failure: Failure, call: Call, book: PriceBook) -> float | None:
    if not (rates := book.for_call(call)):
        return None
    return (
        extra_cost(failure.tokens, call, rates) - rates.cost(write=failure.new_tokens) + rates.cost(failure.new_tokens)
    )


def broken_caching(failed: Iterable[tuple[Failure, Call]], book: PriceBook) -> list[Broken]:
    """One finding per kind of fault, the largest first."""
    by_fault = defaultdict(list)
    for failure, call in failed:
        by_fault[failure.fault].append((failure.tokens, _avoidable(failure, call, book)))
    findings = []
    for fault, items in by_fault.items():
        count, priced = sum(count for count, _ in items), [usd for _, usd in items if usd is not None]
        usd = sum(priced) if priced else None
        cost = f"{tokens(count)} tokens should have been read" + (f": {money(usd)} was avoidable" if usd else "")
        what, remedy = FAULTS[fault]
        text = f"Caching is not working: in {counted(len(items), 'call')}, {what}. {cost}. {remedy}"
        findings.append(Broken(fault, len(items), count, usd, text))
    return sorted(findings, key=lambda finding: -finding.tokens)
