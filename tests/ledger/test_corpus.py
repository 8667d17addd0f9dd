"""Checks against a corpus of real transcripts, named by CACHEHOOKS_CORPUS."""

import copy
import json
from collections import defaultdict
from statistics import median

import pytest

from cachehooks.cache.clock import read_clock
from cachehooks.cache.stakes import stakes_of
from cachehooks.ledger.load import CALLS_AND_ITEMS, load_ledger
from cachehooks.pricing.book import PriceBook
from cachehooks.settings.schema import Settings
from cachehooks.system.versions import version_number
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import main_thread
from cachehooks.transcript.lines import open_transcript
from cachehooks.transcript.scan import Scan
from cachehooks.transcript.session import OUTPUT_KINDS, TOOL_RESULT
from cachehooks.transcript.tail import Tail, read_tail
from tests.support.plugin import REPO


def test_totals_misses_and_causes(home, corpus):
    expected = json.loads((corpus / "expected.json").read_text())
    totals = home.json("report", corpus)["totals"]
    assert {name: totals[name] for name in expected["totals"]} == {
        name: count + expected["embedded_totals"][name] for name, count in expected["totals"].items()
    }
    found = {miss["message_id"]: miss for miss in home.json("misses", corpus)["misses"]}
    found = {key: miss for key, miss in found.items() if key not in set(expected["embedded_ids"])}
    assert {key: miss["lost_tokens"] for key, miss in found.items()} == {
        miss["message_id"]: miss["lost_tokens"] for miss in expected["misses"]
    }
    assert [
        miss for miss in expected["misses"] if miss["cause"] not in (None, found[miss["message_id"]]["cause"])
    ] == []
    for since, limit in (((0,), 0.25), ((2, 1, 119), 0.10)):
        misses = [miss for miss in found.values() if version_number(miss["client_version"]) >= since]
        unknown = sum(m["lost_tokens"] for m in misses if m["cause"] == "unknown") / sum(
            m["lost_tokens"] for m in misses
        )
        print(f"unknown from {since}: {unknown:.1%}")
        assert unknown < limit
    assert home.json("whatif", corpus)["baseline_usd"] == pytest.approx(totals["cost_usd"], rel=1e-9)


def test_the_tail_agrees_with_a_full_scan(corpus):
    for transcript in load_ledger([str(corpus)]).transcripts:
        if whole := [call for call in transcript.all_calls if not call.thread]:
            tail = read_tail(transcript.path)
            ends = [(c.id, c.started, c.context, c.ttl if c.cached else 0) for c in (tail.calls[-1], whole[-1])]
            assert ends[0] == ends[1] and tail.first.id == whole[0].id


def prompts_of(path):
    """The tail as the guard would have seen it at each person's prompt, its time, and the call that followed."""
    scan, seen, offset = Scan(), [], 0
    with open_transcript(path) as file:
        for line in file.readlines():
            if b'"type":"user"' in line and b'"tool_result"' not in line:
                if scan.offset < offset:
                    scan.read(file, until=offset)
                calls, since = main_thread(scan.calls), copy.copy(scan.main)
                scan.read(file, until=offset + 1)
                if scan.main.marks & marks.PROMPT and not since.marks & marks.PROMPT:
                    seen.append((Tail(calls[-1:], since, next(iter(calls), None), 1), scan.main.user_at, len(calls)))
            offset += len(line)
        scan.read(file)
    calls = main_thread(scan.calls)
    return [(tail, at, calls[number]) for tail, at, number in seen if number < len(calls)]


def test_held_prompts_really_missed(corpus):
    ledger = load_ledger([str(corpus)])
    missed = {key for transcript in ledger.transcripts for key in transcript.misses}
    prompts = [prompt for t in ledger.transcripts if not t.is_subagent for prompt in prompts_of(t.path)]
    for price_as in (None, "claude-opus-5-6"):
        book, held = PriceBook(Settings(), price_as), []
        for tail, at, call in prompts:
            clock = read_clock(tail, at)
            if at >= clock.surely_cold_at and stakes_of(clock, book).reaches(Settings().guard):
                held.append(call.id in missed)
        print(f"priced as {price_as}: held {len(held)} of {len(prompts)}, of which {sum(held)} missed")
        assert sum(held) == len(held) > 0
        assert len(held) <= len(prompts) / 120
        claim = f"one prompt in {len(prompts) / len(held):.0f}, and each of those really missed"
        assert price_as or claim in (REPO / "README.md").read_text("utf-8")


def test_a_results_size_is_estimated_well_without_the_next_call(corpus):
    """The real size is the context's growth less the output, where one result came between two calls."""
    ratios = defaultdict(list)
    for transcript in load_ledger([str(corpus)], needs=CALLS_AND_ITEMS).transcripts:
        for session in transcript.sessions().values():
            added = defaultdict(list)
            for item in session.items:
                added[item.entered] += [] if item.kind in OUTPUT_KINDS else [item]
            for number, (previous, call) in enumerate(zip(session.calls, session.calls[1:]), 1):
                real = call.first_context - previous.context - previous.output
                if [item.kind for item in added[number]] == [TOOL_RESULT] and real > 0:
                    if not (previous.marks & marks.UNFINISHED or call.marks & marks.COMPACTED):
                        ratios[call.model].append(added[number][0].estimate / real)
    assert len(ratios) == 10
    for model, values in ratios.items():
        error = median(abs(ratio - 1) for ratio in values)
        print(f"{model}: {len(values)} results, median ratio {median(values):.2f}, median error {error:.1%}")
        assert abs(median(values) - 1) < 0.04
        assert error < 0.14 or len(values) < 100
