"""Leaving and coming back."""

import json
import re

import pytest

from cachehooks.events.event import Event
from cachehooks.events.slash.answer import answer
from tests.support.in_process import Bridge, be_the_client
from tests.support.sessions import large, with_results

HOUR = 3600


@pytest.fixture(autouse=True)
def client(monkeypatch, home):
    be_the_client(monkeypatch, home)


def away(bridge, words):
    effects = bridge.ask("BridgeCommand", prompt=f"/cachehooks:away {words}", columns=300)["effects"]
    return " ".join(effect.get("log", "") for effect in effects), [effect for effect in effects if "order" in effect]


def pings_until(bridge, end):
    count = 0
    while (action := bridge.outlook()["action"]) and action["at"] < end:
        bridge.session.now = action["at"]
        bridge.spent(*bridge.tick(), cache_read_input_tokens=bridge.session.cached)
        count += 1
    return count


@pytest.mark.parametrize(
    ("words", "options", "expected"),
    [
        ("45m", {}, "doing nothing, as the cache stays warm"),
        ("2h", {}, "keeping it warm with 2 pings, about $0.18 in all (compacting now $0.51, doing nothing $2.40)."),
        ("", {}, "with 2 pings"),
        ("1h 30 min", {}, "with 1 ping,"),
        ("2 hours", {"ttl": "5m"}, "compacting now, about $0.38 in all (doing nothing $1.50). That drops"),
        ("14h", {}, "compacting now, about $0.51 in all (keeping it warm $1.02, doing nothing $2.40)."),
        ("14h", {"context": 40_000}, "doing nothing, about $0.32 in all (compacting now $0.44)."),
        ("2h", {"model": "claude-opus-9"}, "keeping it warm with 2 pings."),
        ("soon", {}, "Say for how long"),
    ],
)
def test_it_chooses_the_cheapest_and_says_so(home, words, options, expected):
    text, actions = away(Bridge(large(home, **options)), words)
    assert expected in text and len(actions) == (": compacting now" in text)


def test_on_a_cold_cache_there_is_nothing_to_save(home):
    assert "Doing nothing: the cache is cold" in away(Bridge(large(home).wait(2 * HOUR)), "2h")[0]


def test_tonight_is_until_eight(home):
    assert re.search(r"Away until (\w+ )?08:00", away(Bridge(large(home)), "tonight")[0])


def test_the_pings_cover_the_absence_and_end_with_an_early_return(home):
    bridge = Bridge(large(home))
    back = bridge.session.now + 3 * HOUR
    away(bridge, "3h")
    assert pings_until(bridge, back + 9 * HOUR) == 3 and bridge.outlook()["expires_at"] > back
    away(bridge, "3h")
    bridge.session.wait(60).turn(10)
    assert bridge.outlook()["action"] is None


def test_its_compaction_keeps_the_users_words(home):
    bridge = Bridge(large(home))
    (effect,) = away(bridge, "14h")[1]
    assert "Please go on." in bridge.compact(effect)["words"]


def test_a_client_without_the_module_is_told_what_to_type(home):
    bridge = Bridge(large(home))
    for flag in home.state.glob("sessions/*/facts/bridge-*"):
        flag.unlink()
    payload = {"session_id": bridge.notes.id, "transcript_path": str(bridge.session.path)}
    event = Event(json.dumps(payload).encode(), bridge.session.now)
    assert "type /compact now" in answer(event, "/cachehooks:away 2h").text


@pytest.mark.parametrize(("tasks", "pings"), [([], 0), ([{"type": "subagent"}], 23)])
def test_keep_warm_covers_a_wait_on_background_work_until_the_pings_would_cost_a_miss(home, tasks, pings):
    home.settings("[keep_warm]\nenabled = true\nmax_minutes = 10\n")
    bridge = Bridge(large(home, context=60_000, ttl="5m"))
    bridge.ask("Stop", background_tasks=tasks)
    assert pings_until(bridge, bridge.session.now + 9 * HOUR) == pings


def test_the_resume_notice_lists_every_choice_and_marks_the_cheapest(home):
    notice = Bridge(with_results(home, 20).wait(2 * HOUR), "resume").notice
    assert notice.endswith(
        "The next prompt sends it: $1.84. /cachehooks:trim first leaves 52k: about $0.41 (cheapest). "
        "/compact now still pays one pass: about $1.60 in all. /clear drops the history."
    )


def test_the_plugin_says_once_that_it_is_on_and_not_where_nobody_reads_it(home, monkeypatch):
    (home.state / "welcomed").unlink(missing_ok=True)
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    assert Bridge(home.new_session()).notice == ""
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    assert ["cachehooks is on" in Bridge(home.new_session()).notice for _ in range(2)] == [True, False]
