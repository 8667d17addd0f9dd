"""Compacting when due, as the bridge and Stop see it."""

import pytest

from cachehooks.cache.clock import clock_after, prefix_size
from cachehooks.cache.stakes import stakes_of
from cachehooks.ledger.load import load_ledger
from cachehooks.policy import due
from cachehooks.policy.burden import burden_after, no_burden
from cachehooks.pricing.book import PriceBook
from cachehooks.settings.schema import Settings
from cachehooks.transcript import calls as marks
from tests.support.in_process import Bridge, be_the_client
from tests.support.sessions import large, long_turn

ON = "[compact_when_due]\nenabled = true\n"


@pytest.fixture(autouse=True)
def client(monkeypatch, home):
    be_the_client(monkeypatch, home)


def ask_turn(bridge):
    return bridge.ask("BridgeTurn", agent="", last_tool=bridge.session.last_tool_use)


def calls_until_an_order(bridge, size=2_000, most=400):
    """As hooks/register.js does. Returns the calls made, and how often Python was asked."""
    watch, asked = bridge.outlook()["watch"], 0
    for count in range(1, most):
        bridge.session.wait(5).tool_result().call(size, tool="Read")
        watch["calls"] -= 1
        if watch["calls"] <= 0 or bridge.session.cached >= watch["context"]:
            reply, asked = ask_turn(bridge), asked + 1
            if "lower" in reply:
                return count, asked
            watch = reply["watch"]
    return None, asked


def test_by_default_nothing_is_watched_and_no_words_are_added(home):
    bridge = Bridge(long_turn(home).turn(10))
    assert bridge.outlook()["watch"] is bridge.outlook()["action"] is None
    assert bridge.ask("BridgeCompact", order=None, rows=[]).keys() == {"outlook", "watch"}


@pytest.mark.parametrize("model", ["claude-opus-5-6", "claude-opus-5", "claude-fable-5-2"])
def test_the_moment_follows_the_models_prices_and_few_calls_start_python(home, model):
    """By hand: the first n at which the reads beyond 54k reach twice the pass, the summary and a write of 54k."""
    read, write, output = {"claude-opus-5-6": (0.2, 8, 20), "claude-opus-5": (0.5, 10, 25)}.get(model, (0.2, 16, 40))
    by_hand = next(
        n
        for n in range(13, 400)
        if read * 1000 * (n - 12) * (n - 11) >= 2 * (read * (30_102 + 2000 * n) + 5500 * output + 54_002 * write)
    )
    home.settings(ON)
    count, asked = calls_until_an_order(Bridge(long_turn(home, 0, session=home.new_session(9000, model=model))))
    assert count == by_hand and asked < 14


def test_a_summary_that_frees_little_is_not_repeated(home):
    home.settings(ON)
    session = long_turn(home, 100).compact().prompt("The summary.", isCompactSummary=True).call(200_000, tool="Read")
    count, asked = calls_until_an_order(Bridge(session), size=100)
    assert count is None and asked < 20


def test_an_order_that_the_client_does_not_follow_is_not_given_again_at_once(home):
    home.settings(ON)
    reply = ask_turn(Bridge(long_turn(home, 100)))
    assert reply["lower"]["window"] == 230_102 and reply["watch"]["calls"] == 25


def test_a_reply_that_is_not_written_yet_decides_nothing(home):
    home.settings(ON)
    assert "lower" not in Bridge(long_turn(home, 100)).ask("BridgeTurn", agent="", last_tool="toolu_unwritten")


def test_in_a_pause_it_waits_a_minute_and_only_while_warm_and_unchanged(home):
    home.settings(ON)
    bridge = Bridge(long_turn(home, 100).turn(10))
    action = bridge.outlook()["action"]
    assert (action["policy"], round(action["at"] - bridge.session.now)) == ("compact_when_due", 60)
    assert "Away longer" not in str(bridge.ask("Stop"))
    bridge.ask("PostModelSwitch", from_model="claude-opus-5-6", to_model="claude-sonnet-5-6")
    assert bridge.outlook()["action"] is None
    bridge.session.turn(10).wait(4000)
    assert bridge.outlook()["action"] is None


def test_a_client_that_would_lose_the_words_is_left_alone(home, monkeypatch):
    be_the_client(monkeypatch, home, "2.1.330")
    home.settings(ON)
    bridge = Bridge(long_turn(home, 100).turn(10))
    assert bridge.outlook()["watch"] is bridge.outlook()["action"] is None
    assert "too old for compact_when_due" in str(bridge.ask("BridgeCommand", prompt="/cachehooks:status", columns=200))


def test_compact_before_expiry_steps_in_a_minute_after_the_clients_own_time(home):
    home.settings("[compact_before_expiry]\nenabled = true\n")
    bridge = Bridge(large(home))
    assert round(bridge.outlook()["action"]["at"] - bridge.session.now) == 55 * 60
    bridge.session.wait(54 * 60)
    bridge.ask("PreCompact", trigger="auto")
    bridge.session.wait(61)
    assert bridge.tick() == []


def test_with_it_off_stop_suggests_a_compaction_once(home):
    bridge = Bridge(long_turn(home, 60).turn(10))
    assert "per further 100 calls" not in str(bridge.ask("Stop"))
    long_turn(home, 60, session=bridge.session).turn(10)
    assert bridge.ask("Stop")["systemMessage"] == (
        "Each call re-reads 270k tokens. /compact costs about $0.60 in all, and saves $4.32 per further 100 calls. "
        "/cachehooks:apply does it for you."
    )
    long_turn(home, 60, session=bridge.session).turn(10)
    assert "per further 100 calls" not in str(bridge.ask("Stop"))


@pytest.mark.parametrize("price_as", [None, "claude-opus-5-6"])
def test_on_the_corpus_it_is_suggested_at_most_once_in_100_prompts(home, corpus, price_as):
    book, prompts, lines = PriceBook(Settings(), price_as), 0, 0
    for transcript in load_ledger([str(corpus)]).transcripts:
        calls = [] if transcript.is_subagent else marks.main_thread(transcript.calls)
        prompts += sum(bool(call.marks & marks.PROMPT) for call in calls)
        ends = [n for n in range(1, len(calls) + 1) if n == len(calls) or not calls[n].marks & marks.TOOL_RESULT]
        for end in ends:
            last, prefix = calls[end - 1], prefix_size(calls[0])
            stakes = stakes_of(clock_after(last, prefix, last.ttl, last.context + last.output), book)
            if due.is_worth_suggesting(stakes, lambda: burden_after(no_burden(prefix), calls[:end], prefix)):  # noqa: B023
                lines += 1
                break
    print(f"{lines} in {prompts} prompts")
    assert 0 < lines <= prompts / 100
