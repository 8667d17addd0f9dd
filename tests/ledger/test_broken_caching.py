"""Caching that does not work is the headline."""

import pytest

from tests.support.sessions import large, log_request

HELLO = [{"role": "user", "content": "hello"}]


def marks_stripped(session, count=10, **fields):
    for _ in range(count):
        size = 85_000 + 1000 * sum(row["type"] == "user" for row in session.rows)
        session.wait(60).turn(0, 0, output=40, usage={"input_tokens": size}, **fields)
    return session.save()


def rewritten(session, count=6):
    for _ in range(count):
        session.wait(60).prompt().call(190_000, 10_000 * bool(session.cached), requestRef=log_request(session, HELLO))
    return session.save()


def words(done):
    return " ".join(done.stdout.split())


def test_stripped_marks_open_the_report_and_are_never_no_misses(home):
    marks_stripped(home.new_session(900, model="claude-fable-5"))
    for command in ("report", "misses", "session"):
        assert words(home.command(command)).startswith("Caching is not working: in 9 calls, repeated context was never")
    report = home.json("report")
    assert (report["broken_caching"][0]["avoidable_usd"], report["totals"]["cost_usd"]) == pytest.approx(
        (7, 9), abs=0.3
    )


def test_a_gateway_that_keeps_only_the_system_mark_is_noticed(home):
    session = home.new_session(900).turn(20_000, usage={"input_tokens": 80_000})
    for _ in range(4):
        session.turn(0, 20_000, usage={"input_tokens": 81_000})
    session.save()
    assert home.json("report")["broken_caching"][0]["tokens"] > 4 * 79_000


def test_a_rewriting_proxy_heads_the_report_and_is_the_remedy_of_each_miss(home):
    rewritten(home.new_session(900))
    report = home.json("report")
    assert "proxy or gateway" in report["advice"][0] and report["remedies"] == []
    assert {(miss["who"], miss["remedy"][:18]) for miss in home.json("misses")["misses"]} == {
        ("a gateway", "A proxy or gateway")
    }


def test_caching_that_was_turned_off_is_not_blamed_on_a_gateway(home):
    marks_stripped(home.new_session(900), promptCacheRequested="off")
    assert "Unset DISABLE_PROMPT_CACHING" in home.json("report")["advice"][0]


def test_scattered_misses_and_small_uncached_calls_are_no_fault(home):
    session, small = large(home, 9000), home.new_session()
    for number in range(30):
        session.turn(*((session.cached, 0) if number % 8 == 0 else (10,)))
        small.turn(0, 0, usage={"input_tokens": 900 + number})
    session.save(), small.save()
    assert home.json("report")["broken_caching"] == []


@pytest.mark.parametrize("turn", [marks_stripped, rewritten])
def test_stop_says_it_once_with_the_cost_so_far_and_doctor_finds_it(plugin, turn):
    session = plugin.new_session(900)
    said = [plugin.stop(turn(session, 1)) for _ in range(7)]
    (told,) = [number for number, line in enumerate(said) if "Caching is not working" in line]
    assert "was avoidable" in said[told] and not any("Cache miss" in line for line in said[told:])
    (check,) = [check for check in plugin.json("doctor", "--no-notify")["checks"] if check["name"] == "caching"]
    assert "gateway" in check["fix"]
