"""Looks back on the turn that just ended: its costliest miss, and whether the resume notice was right."""

from __future__ import annotations

from cachehooks.cache.health import broken_caching
from cachehooks.cache.misses import extra_cost, lost_tokens, uncached_tokens
from cachehooks.cache.remedies import label_of
from cachehooks.evidence import explain, session_failures
from cachehooks.live.shapes import ResumeNotice
from cachehooks.live.situation import Situation
from cachehooks.text import money, plain, tokens
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call, last_turn, with_previous
from cachehooks.transcript.lineage import Lineage


def review_turn(situation: Situation) -> str:
    if situation.is_muted:
        return ""
    if broken := _broken_caching(situation):
        return broken if situation.notes.memos.told_broken_caching.claim() else ""
    memos, pairs = situation.notes.memos, list(with_previous(situation.tail.calls))
    notice = memos.resume_notice.read()
    resumed = next((pair for pair in pairs if pair[0].id == notice["after_call"]), None)
    if resumed:
        memos.resume_notice.drop()
    turn = pairs[-len(last_turn(situation.tail.calls)) :]
    costly = [pair for pair in turn if _is_costly(situation, *pair) and memos.told_misses[pair[1].id].claim()]
    if costly:
        worst = max(costly, key=lambda pair: lost_tokens(*pair))
        wrong = worst == resumed and notice["predicted"] == "warm"
        return ("The resume notice was wrong. " if wrong else "") + _miss_line(situation, notice, *worst)
    if resumed and notice["predicted"] == "cold" and not lost_tokens(*resumed):
        if not resumed[1].marks & marks.COMPACTED:
            return f"The resume notice was wrong: the cache held ({tokens(resumed[1].first_read)} tokens read)."
    return ""


def _broken_caching(situation: Situation) -> str:
    """With its cost so far. Only a last call that failed to read makes it worth looking further back."""
    calls, warn = situation.tail.calls, situation.settings.warn
    if len(calls) < 2 or not (lost_tokens(*calls[-2:]) or uncached_tokens(*calls[-2:])):
        return ""
    failed = session_failures(situation.transcript, since=0)
    if not (failed and failed[-1][1].id == calls[-1].id):
        return ""
    worst = broken_caching(failed, situation.book)[0]
    is_costly = worst.tokens >= warn.min_tokens if worst.avoidable_usd is None else worst.avoidable_usd >= warn.min_usd
    return worst.text if is_costly else ""


def _is_costly(situation: Situation, previous: Call, call: Call) -> bool:
    lost, rates, warn = lost_tokens(previous, call), situation.book.for_call(call), situation.settings.warn
    return lost > 0 and (extra_cost(lost, call, rates) >= warn.min_usd if rates else lost >= warn.min_tokens)


def _miss_line(situation: Situation, notice: ResumeNotice, previous: Call, call: Call) -> str:
    across_resume = previous.id == notice["after_call"]
    why = explain(previous, call, Lineage(situation.transcript))
    cause, evidence = why.cause, why.evidence
    if across_resume and cause in ("unknown", "resume"):
        names = notice["changed"]
        cause, evidence = "resume", f"{names} changed" if names else "no input that a hook can see changed"
    lost, rates = lost_tokens(previous, call), situation.book.for_call(call)
    price = f", {money(extra_cost(lost, call, rates))} extra" if rates else ""
    return plain(f"Cache miss: {tokens(lost)} tokens rewritten{price}. {label_of(cause)}: {evidence}.")
