"""What the user does between two calls, and what the clock then says."""

import json

import pytest

from cachehooks.live.overview import glance_at
from cachehooks.live.situation import Situation
from cachehooks.render.status import status_fields
from cachehooks.statusline.segment import segment
from cachehooks.system.payload import Payload
from tests.support.in_process import Bridge, be_the_client
from tests.support.sessions import large, with_results

OPUS, SONNET = "claude-opus-5-6", "claude-sonnet-5-6"


@pytest.fixture(autouse=True)
def client(monkeypatch, home):
    be_the_client(monkeypatch, home)
    monkeypatch.setenv("NO_COLOR", "1")


def status(bridge):
    return status_fields(glance_at(Situation(bridge.notes, str(bridge.session.save().path), bridge.session.now)))


def is_held(bridge):
    return "decision" in bridge.ask("UserPromptSubmit", prompt="Go on.")


def switch(bridge, old, new):
    bridge.session.prompt("<command-name>/model</command-name>")
    assert bridge.ask("PostModelSwitch", from_model=old, to_model=new) == {}


def status_line(bridge):
    reported = {"warm": True, "expires_at": bridge.session.now + 3000}
    fields = {"session_id": bridge.notes.id, "transcript_path": str(bridge.session.path), "prompt_cache": reported}
    return segment(Payload(json.dumps(fields).encode()), bridge.session.now).partition(" |")[0]


def test_a_switch_of_model_is_a_rewrite_at_the_new_price_until_it_is_undone(home):
    home.settings('[trim]\nmode = "auto"\n')
    bridge = Bridge(with_results(home, 40))
    switch(bridge, OPUS, SONNET)
    fields = status(bridge)
    assert (fields["state"], fields["model"], fields["rewrite_usd"]) == ("cold", SONNET, pytest.approx(1.72, abs=0.01))
    assert status_line(bridge) == "cache will miss" and bridge.tick() == []
    switch(bridge, SONNET, OPUS)
    assert (status(bridge)["state"], is_held(bridge)) == ("warm", False)


def test_going_back_to_a_model_that_was_used_inside_the_ttl_is_not_held(home):
    bridge = Bridge(session := large(home))
    session.model = SONNET
    session.wait(60).turn(300_000, 0)
    switch(bridge, SONNET, OPUS)
    assert (status(bridge)["state"], status_line(bridge), is_held(bridge)) == ("unknown", "cache may miss", False)


def test_the_transcript_alone_shows_that_the_model_may_have_changed(home):
    session = large(home).prompt("<command-name>/model</command-name>").save()
    assert home.json("status", session.path)["sessions"][0]["state"] == "unknown"


@pytest.mark.parametrize(
    ("asked_after", "fields", "state"),
    [
        (3500, {}, "warm"),
        (3650, {}, "unknown"),
        (3500, {"background_tasks": [{}]}, "unknown"),
        (3500, {"agent_type": "Explore"}, "cold"),
    ],
)
def test_a_side_request_renews_a_warm_cache(home, asked_after, fields, state):
    bridge = Bridge(large(home))
    bridge.session.wait(asked_after)
    bridge.ask("SubagentStop", **{"agent_type": "", **fields})
    bridge.session.wait(600)
    assert (status(bridge)["state"], is_held(bridge)) == (state, state == "cold")


def test_the_clients_own_deadline_calls_a_hold_off(home):
    bridge = Bridge(large(home))
    bridge.session.wait(5000)
    assert "dialog" not in bridge.ask("BridgePrompt", prompt="Go on.", renewed_after=3000)
    assert not is_held(bridge)


def test_a_denial_counts_from_the_last_call_and_not_from_the_start(home, monkeypatch):
    be_the_client(monkeypatch, home, "2.1.266")
    bridge = Bridge(large(home, version="2.1.266"))
    home.write(".claude/settings.json", {"permissions": {"deny": ["Bash(*)"]}})
    assert status(bridge)["state"] == "cold"
    bridge.session.turn(300_000, 0)
    assert status(bridge)["state"] == "warm"
    assert "no input that breaks it" in Bridge(bridge.session.wait(5), "resume").notice


def test_a_resume_on_a_client_without_replay_is_never_called_warm(home, monkeypatch):
    be_the_client(monkeypatch, home, "2.1.266")
    bridge = Bridge(Bridge(large(home, version="2.1.266")).session.wait(5), "resume")
    assert "can miss for that alone" in bridge.notice and status(bridge)["state"] == "unknown"
    bridge.session.turn(10)
    assert status(bridge)["state"] == "warm"


@pytest.mark.parametrize(("per_turn", "state"), [("high", "warm"), (None, "unknown")])
def test_a_denial_that_was_told_in_a_message_counts_only_at_a_resume(home, per_turn, state):
    per_message = {"effort": "high", "perTurnEffort": per_turn}
    bridge = Bridge(large(home).turn(10, **per_message))
    home.write(".claude/settings.json", {"permissions": {"deny": ["Edit"]}})
    assert status(bridge)["state"] == state
    bridge.session.turn(10, **per_message)
    assert status(bridge)["state"] == "warm"
    assert "may miss the cache: denied tool Edit" in Bridge(bridge.session.wait(5), "resume").notice


@pytest.mark.parametrize(("per_message", "state"), [(None, "cold"), ("high", "warm")])
def test_effort_breaks_the_cache_unless_the_model_takes_it_per_message(home, per_message, state):
    bridge = Bridge(large(home).turn(10, effort="high", perTurnEffort=per_message))
    for level, expected in (("low", state), ("high", "warm")):
        bridge.session.prompt("<command-name>/effort</command-name>")
        bridge.session.prompt(f"<local-command-stdout>Set effort level to {level} (saved)</local-command-stdout>")
        home.write(home.config / "settings.json", {"modelSettings": {OPUS: {"effortLevel": level}}})
        assert status(bridge)["state"] == expected


@pytest.mark.parametrize(
    ("old", "words"), [("2.1.357", "warm until"), ("2.1.345", "may miss"), ("2.1.266", "will miss")]
)
def test_an_upgrade_breaks_the_cache_only_where_the_tools_are_not_replayed(home, monkeypatch, old, words):
    be_the_client(monkeypatch, home, old)
    session = Bridge(home.new_session(60, version=old)).session
    if old > "2.1.266":
        session.row("attachment", attachment={"type": "prompt_snapshot"})
    be_the_client(monkeypatch, home)
    assert words in Bridge(session.turn(30_000).turn(270_000).wait(5), "resume").notice


def test_status_goes_by_the_sessions_environment_and_not_the_shells(home, monkeypatch):
    cached = Bridge(large(home))
    monkeypatch.setenv("DISABLE_PROMPT_CACHING", "1")
    uncached = Bridge(large(home))
    assert status(cached)["state"] == "warm"
    monkeypatch.delenv("DISABLE_PROMPT_CACHING")
    assert status(uncached)["state"] == "unknown"


def test_a_cold_compaction_is_priced_at_the_ttl_of_its_own_request(home, monkeypatch):
    monkeypatch.setenv("ENABLE_PROMPT_CACHING_1H", "1")
    fields = status(Bridge(large(home, 7200).wait(7200)))
    assert fields["compact_usd"] == pytest.approx(fields["rewrite_usd"] + (5_500 * 20 + 42_002 * 8) / 1e6)


def test_the_long_tier_ends_when_the_context_shrinks(home):
    fields = status(Bridge(large(home, model="claude-haiku-5-5")))
    assert fields["compact_usd"] == pytest.approx((300_102 * 0.05 + 5_500 * 2.5 + 42_002 * 0.2) / 1e6)


def test_a_compactions_outcome_gives_the_size_that_it_kept(home):
    bridge = Bridge(large(home, context=600_000, model="claude-opus-5"))
    bridge.ask("PreCompact")
    bridge.session.compact(postTokens=200_000)
    assert "down to about 230k, for about $2.74" in bridge.ask("SessionStart", source="compact")["systemMessage"]
