"""A report is made from stored digests, and says what the calls themselves would."""

import os
import random
from collections import Counter
from statistics import median

import pytest

from cachehooks.ledger import scanning
from cachehooks.ledger.index import Entry
from cachehooks.ledger.load import CALLS_AND_ITEMS, Scope, load_ledger
from cachehooks.ledger.savings import small_window_saving
from cachehooks.ledger.summary import summarise
from cachehooks.pricing.book import PriceBook
from cachehooks.pricing.rates import whole_cost
from cachehooks.settings.schema import Settings
from cachehooks.text import local_time
from tests.support.sessions import BOOK, large, ledger_of

MODELS = ("claude-opus-5-6", "claude-haiku-5-5", "claude-sonnet-4-5", "someone-elses-model")
AROUND_TIERS = (3_000, 99_999, 100_000, 100_001, 199_999, 200_000, 200_001, 350_000)
ADVISED = [
    {"type": "message", "input_tokens": 2, "output_tokens": 100},
    {"type": "advisor_message", "model": "claude-haiku-5-5", "input_tokens": 150_000, "output_tokens": 900},
]
MIDNIGHT = 1_790_035_200  # 2026-09-22 in UTC


def random_session(home, chance):
    session = home.new_session(40 * 86_400)
    for _ in range(40):
        session.model, session.ttl = chance.choice(MODELS), chance.choice(("5m", "1h"))
        usage = chance.choice(({}, {}, {"speed": "fast"}, {"inference_geo": "us"}, {"iterations": ADVISED}))
        thread = chance.choice(({}, {}, {"isSidechain": True, "agentId": "a1"}))
        session.wait(chance.choice((5, 900, 30_000))).prompt(**thread)
        session.call(500, chance.choice(AROUND_TIERS) - 502, usage=usage, **thread)
    return session.save()


@pytest.mark.parametrize("seed", range(8))
def test_the_sums_are_those_of_the_calls_at_any_prices_and_in_any_stretch_of_time(home, seed):
    chance = random.Random(seed)
    start = max(random_session(home, chance).now for _ in range(3)) - 86_400 * chance.uniform(1, 4)
    for price_as in (None, "claude-haiku-5-5"):
        for scope in (Scope(), Scope(since=start), Scope(until=start)):
            book = PriceBook(Settings(), price_as)
            summary = summarise(load_ledger([], scope), book, 1)
            calls = [call for transcript in load_ledger([]).transcripts for call in transcript.calls]
            calls = [call for call in calls if scope.since <= call.at < scope.until]
            days = Counter()
            for call in calls:
                days[local_time(call.at, "%Y-%m-%d")] += whole_cost(call, book.for_call) or 0
            assert {day.name: day.cost_usd or 0 for day in summary.days} == pytest.approx(days)
            assert summary.totals.calls == len(calls)
            assert summary.context.median == median(call.context for call in calls)
            subagents = sum(row.calls for row in summary.threads if row.name == "subagents")
            assert subagents == sum(bool(call.thread) for call in calls)


def test_a_large_ledger_that_spares_memory_gives_the_same_summary(home, monkeypatch):
    random_session(home, random.Random(0)).turn(300_000, 0).save()
    usual = summarise(load_ledger([]), BOOK, None)
    monkeypatch.setattr(scanning, "SPARING_FROM_CALLS", 0)
    assert summarise(load_ledger([], needs=CALLS_AND_ITEMS), BOOK, None) == usual and usual.dearest_misses


def test_a_repeat_unpacks_no_call(home, monkeypatch):
    large(home).wait(7200).turn(300_000, 0).save()
    load_ledger([])
    monkeypatch.delattr(Entry, "calls")
    summary = summarise(load_ledger([]), BOOK, 7)
    assert (summary.totals.calls, [miss.cause for miss in summary.dearest_misses]) == (3, ["ttl_expiry"])


@pytest.mark.skipif(os.name == "nt", reason="POSIX time zones")
def test_an_index_made_in_another_time_zone_gives_the_days_of_this_one(home):
    session = home.new_session()
    session.now = MIDNIGHT + 3600
    session.turn(30_000).wait(20 * 3600).turn(30_000, 0).save()

    def days(zone):
        home.env["TZ"] = zone
        return {day["name"]: day["calls"] for day in home.json("report")["days"]}

    assert days("UTC") == {"2026-09-22": 2}
    assert days("NPT-5:45") == {"2026-09-22": 1, "2026-09-23": 1}
    assert days("HST10") == {"2026-09-21": 1, "2026-09-22": 1}


def test_a_small_window_pays_for_its_compaction_and_then_reads_less(home):
    session = large(home, context=250_002).turn(0).turn(0)
    size, left = 250_004, 30_002 + 24_000
    compaction = size * 0.2 + 5_500 * 20 + left * (8 - 0.2)
    assert small_window_saving(ledger_of(session), BOOK) == (
        pytest.approx((2 * (size - left) * 0.2 - compaction) / 1e6),
        1,
    )
