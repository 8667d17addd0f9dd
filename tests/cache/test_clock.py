import time

import pytest

from tests.support.sessions import clock_of, large, log_request, synthetic


def state(session, lead=60):
    return clock_of(session).state(time.time(), lead)


@pytest.mark.parametrize(
    ("ttl", "idle", "expected"),
    [("5m", 200, "warm"), ("5m", 250, "expiring"), ("5m", 302, "cold"), ("1h", 400, "warm"), ("1h", 3602, "cold")],
)
def test_both_tiers(home, ttl, idle, expected):
    assert state(large(home, idle, ttl=ttl)) == expected


def test_a_pure_read_keeps_the_tier_however_far_back_it_was_shown(home):
    session = large(home, 400)
    for _ in range(300):
        session.turn(0)
    assert (clock_of(session).ttl, state(session)) == (3600, "warm")


def test_the_tier_can_flip_and_old_clients_are_on_5m(home):
    session = large(home)
    session.ttl = "5m"
    assert clock_of(session.turn(5)).ttl == 300
    assert clock_of(large(home).turn(5, usage={"cache_creation": None})).ttl == 300


def test_a_refused_request_a_resume_and_a_subagent_do_not_move_the_clock(home):
    session = large(home, 4000).wait(3990).prompt()
    log_request(session, [{"role": "user", "content": "hi"}])
    assert state(synthetic(session, "Rate limit", isApiErrorMessage=True)) == "cold"
    assert state(synthetic(session, "No response requested.")) == "cold"
    assert state(session.call(5000, 0, isSidechain=True, agentId="a")) == "cold"


def test_the_lifetime_runs_from_the_start_of_a_slow_reply(home):
    assert state(large(home, 400, ttl="5m").prompt().wait(390).call(10)) == "cold"


def test_the_request_row_outranks_the_user_row(home):
    session = large(home, 400, ttl="5m").prompt().wait(300)
    request = log_request(session, [{"role": "user", "content": "retried"}])
    assert clock_of(session.wait(50).call(10, requestRef=request)).expires_at == pytest.approx(time.time() + 200, abs=5)


def test_the_last_call_is_found_behind_megabytes_and_a_half_written_line(home):
    session = large(home).tool_result("x" * 3_000_000).save()
    with session.path.open("a") as file:
        file.write('{"type":"assistant","message":{"id":"msg_cut')
    assert (state(session), clock_of(session).context) == ("warm", 300_102)


def test_after_a_compaction_the_size_is_the_new_one(home):
    clock = clock_of(large(home).compact(postTokens=7000))
    assert (clock.state(time.time()), clock.context) == ("unknown", 42_002)
    assert clock_of(home.new_session().turn(500_000).compact()).context == 102_000


def test_it_says_unknown_when_it_cannot_know(home):
    assert state(home.new_session().prompt()) == "unknown"
    assert state(home.new_session().turn(0, 50_000)) == "unknown"
    assert state(large(home).turn(0, 0, usage={"input_tokens": 300_000})) == "unknown"
    assert state(large(home, idle=-7200)) == "unknown"
    assert state(large(home).prompt(timestamp=None).call(5, timestamp=None)) == "unknown"


def test_an_unlogged_request_leaves_doubt_for_one_more_ttl(home):
    clock = clock_of(large(home, 400, ttl="5m").wait(200).row("system", subtype="away_summary"))
    assert [clock.state(time.time() + later) for later in (0, 110)] == ["unknown", "cold"]


def test_status_has_every_field_and_guesses_no_dollars(home):
    (priced,) = home.json("status", large(home).path.stem[:8])["sessions"]
    assert (priced["state"], priced["ttl_seconds"], priced["context_tokens"]) == ("warm", 3600, 300_102)
    assert priced["rewrite_usd"] == pytest.approx(300_102 * 8e-6)
    assert priced["stake_usd"] == pytest.approx(258_100 * 7.8e-6)
    (unpriced,) = home.json("status", large(home, model="claude-opus-5-9").path)["sessions"]
    assert (unpriced["context_tokens"], unpriced["rewrite_usd"]) == (300_102, None)
    (empty,) = home.json("status", home.new_session().save().path)["sessions"]
    assert empty.keys() == priced.keys() and empty["expires_at"] is None
    assert len(home.json("status")["sessions"]) == 3


@pytest.mark.parametrize("is_logged", [True, False])
@pytest.mark.parametrize(("sent_after", "expected"), [(200, "warm"), (350, "unknown")])
def test_an_interrupted_request_renews_a_warm_cache_and_awaits_no_reply(home, is_logged, sent_after, expected):
    session = large(home, 400, ttl="5m").wait(sent_after).prompt()
    if is_logged:
        log_request(session, [{"role": "user", "content": "hi"}])
    assert (state(session), clock_of(session).awaits_reply) == (expected, True)
    session.wait(20).prompt([{"type": "text", "text": "[Request interrupted by user]"}])
    assert (state(session), clock_of(session).awaits_reply) == (expected, False)


def test_a_refused_tool_sends_nothing(home):
    session = large(home, 400, ttl="5m").turn(10, tool="Bash").wait(200).tool_result("rejected")
    assert state(session.prompt([{"type": "text", "text": "[Request interrupted by user for tool use]"}])) == "cold"


def test_what_an_unfinished_turn_added_counts(home):
    session = large(home).turn(0, tool="Read").tool_result("x" * 120_000)
    assert clock_of(session).context == pytest.approx(350_000, rel=0.001)


def test_a_damaged_line_after_the_last_reply_leaves_it_unknown(home):
    session = large(home, 3 * 3600).wait(3 * 3600).turn(10).save()
    *whole, _, last = session.path.read_bytes().splitlines(True)
    session.path.write_bytes(b"".join([*whole[:-1], last[:90], b"\n"]))
    assert state(session) == "unknown"
    assert state(session.turn(10)) == "warm"


def test_another_vendors_cache_is_unknown_and_a_gateways_alias_is_not(home):
    foreign = home.new_session(3600, model="deepseek-v4-flash").prompt()
    foreign.call(0, 0, usage={"input_tokens": 250_000}, promptCacheRequested="5m").wait(2400)
    assert state(foreign.turn(0, 250_000, promptCacheRequested="5m")) == "unknown"
    assert state(large(home, 3600, model="kimi", ttl="5m").wait(2400).turn(10)) == "unknown"
    assert state(large(home, 3600, model="our-default", ttl="5m")) == "cold"


def test_calls_that_share_a_relays_id_are_told_apart(home):
    session = home.new_session(5400).turn(200_000).wait(2700).turn(1000).wait(2640).turn(1000)
    for row in session.rows:
        row["message"]["id"] = "msg_relay"
    assert (state(session), clock_of(session).context) == ("warm", 202_102)


@pytest.mark.parametrize("error_row", ["before", "after", "none"])
def test_the_lifetime_runs_from_a_late_retry(home, error_row):
    session = large(home, 7700).wait(60).tool_result().wait(1200 if error_row != "none" else 7200)
    if error_row == "before":
        session.row("system", subtype="api_error")
    session.wait(12).call(4000)
    if error_row == "after":
        session.wait(-12).row("system", subtype="api_error").wait(12)
    assert clock_of(session).expires_at == pytest.approx(session.now + 3600, abs=13)


def test_a_compaction_that_keeps_recent_messages_is_as_large_as_they_are(home):
    assert clock_of(large(home, context=600_000).compact(postTokens=200_000)).context == 230_002


def test_a_command_with_a_model_of_its_own_leaves_doubt_at_the_sessions_price(home):
    session = (
        large(home).turn(10).prompt("<command-message>commit</command-message>\n<command-name>/commit</command-name>")
    )
    session.model = "claude-haiku-5-5"
    clock = clock_of(session.call(300_000, 0))
    assert (clock.state(time.time()), clock.model) == ("unknown", "claude-opus-5-6")
