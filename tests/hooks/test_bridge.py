"""Each request that hooks/register.js makes."""

from pathlib import Path

import msgspec
import pytest

from cachehooks.events.dispatch import HANDLERS
from cachehooks.state.receipts import RECEIPTS
from tests.support.in_process import Bridge, be_the_client
from tests.support.plugin import REPO
from tests.support.sessions import large, with_results

HOUR = 3600
AUTO_TRIM = '[trim]\nmode = "auto"\n'
KEEP_AN_HOUR = "[keep_warm]\nenabled = true\nmax_minutes = 60\n"
COMPACT = "[compact_before_expiry]\nenabled = true\n"


@pytest.fixture(autouse=True)
def client(monkeypatch, home):
    be_the_client(monkeypatch, home)


def labels(bridge):
    dialog = bridge.ask("BridgePrompt", prompt="Go on.").get("dialog")
    return dialog and [choice["label"] for choice in dialog["choices"]]


def test_the_module_and_python_name_the_same_requests():
    module = (REPO / "hooks/register.js").read_text()
    asked = {part.partition("'")[0] for part in module.split("ask($, '")[1:]}
    assert asked == {name for name in HANDLERS if name.startswith("Bridge")}


def test_hello_names_the_outlook_and_makes_actions_possible(home):
    home.settings(COMPACT)
    bridge = Bridge(large(home, context=150_000))
    assert bridge.ask("BridgeHello") == {"outlook": bridge.notes.outlook_path}
    assert bridge.outlook()["action"]["kind"] == "compact"
    for flag in home.state.glob("sessions/*/facts/bridge-*"):
        flag.unlink()
    assert bridge.outlook()["action"] is None


def test_a_command_is_answered_in_lines_and_may_start_an_action(home):
    bridge = Bridge(with_results(home, 12))
    assert bridge.ask("BridgeCommand", prompt="/cachehooks:status")["effects"][0]["log"].startswith("Cache warm")
    *said, trim = bridge.ask("BridgeCommand", prompt="/cachehooks:trim")["effects"]
    assert "the next prompt rewrites" in said[0]["log"]
    assert len(bridge.compact(trim)["replace"]) == 10


def test_the_dialog_comes_once_on_a_cold_cache_and_prices_the_trim_by_measured_sizes(home):
    bridge = Bridge(with_results(home, 20))
    assert labels(bridge) is None
    bridge.session.wait(2 * HOUR)
    send, trim, *_ = labels(bridge)
    assert (send, trim) == (
        "Send as it is, 230k tokens: about $1.84",
        "Trim old tool results first, leaving 52k: about $0.41 (cheapest)",
    )
    assert labels(bridge) is None


@pytest.mark.parametrize("is_written", [True, False])
def test_after_a_rewind_the_dialog_counts_only_the_live_branch(home, is_written):
    session = home.new_session(10 * HOUR).turn(30_000).turn(184_000)
    kept = session.last_row
    bridge = Bridge(with_results(home, 10, session=session))
    if is_written:
        session.last_row = kept
        session.turn(10, 214_000)
    else:
        bridge.ask("BridgeRewind", last_row=kept)
    session.wait(2 * HOUR)
    assert [label.partition(":")[0] for label in labels(bridge)] == [
        "Send as it is, 214k tokens",
        "Compact first, which still pays one pass",
        "Cancel",
    ]


def test_a_tick_shows_the_alert_once(home):
    bridge = Bridge(large(home, context=150_000))
    assert bridge.tick() == []
    bridge.session.wait(3001)
    assert bridge.ask("BridgeTick", file_path="/another/file").get("effects") is None
    line, suggestion = bridge.tick()
    assert line["log"].startswith("Cache expires in 10 min") and suggestion == {"suggest": "/compact"}
    assert bridge.tick() == []


def queued_trim(home):
    home.settings(AUTO_TRIM)
    bridge = Bridge(with_results(home, 12))
    bridge.session.wait(2 * HOUR)
    (effect,) = bridge.tick()
    return bridge, effect


def test_a_trim_clears_only_what_the_client_holds(home):
    bridge, effect = queued_trim(home)
    results = [row["uuid"] for row in bridge.session.rows if "tool_use_id" in str(row)]
    replace = bridge.compact(effect, rows=[None, *results[1:]])["replace"]
    assert list(replace) == results[1:10]
    assert "Read result (about 10k tokens)" in replace[results[1]]["toolResults"][0]["text"]
    assert [receipt.cleared_tokens for receipt in RECEIPTS.of(bridge.notes.id)] == [9 * 9_910]


def test_a_trim_takes_the_thinking_that_is_bound_to_it_and_keeps_the_originals_readable(home):
    home.settings(AUTO_TRIM)
    session = home.new_session(9 * HOUR).turn(30_000, output=2_000, tool="Read")
    for number in range(8):
        session.tool_result(f"{number}é" * 24_000).call(22_000, output=2_000, tool="Read" * (number < 7))
    bridge = Bridge(session)
    session.wait(2 * HOUR)
    assert labels(bridge)[1].startswith("Trim old tool results first, leaving 53k")
    reply = bridge.compact(*bridge.tick())
    assert reply["remove"] == [row["uuid"] for row in session.rows if "thinking" in str(row["message"]["content"])][1:]
    path = next(iter(reply["replace"].values()))["toolResults"][0]["text"].partition(" at ")[2].removesuffix("]")
    assert Path(path).read_text("utf-8") == "0é" * 24_000 and Path(path).is_relative_to(session.path.with_suffix(""))
    assert "16k tokens of thinking" in bridge.ask("SessionStart", source="compact")["systemMessage"]


def test_a_trim_that_a_turn_has_overtaken_is_skipped(home):
    bridge, effect = queued_trim(home)
    bridge.session.turn(150_000, 0)
    assert "the cache is now warm" in bridge.compact(effect)["skip"]


def test_a_request_of_another_shape_is_refused(home):
    with pytest.raises(msgspec.ValidationError):
        Bridge(large(home)).ask("BridgeCompact", order={"do": "everything"}, rows=[])


def pinged(home, settings):
    home.settings(settings)
    bridge = Bridge(large(home, context=150_000))
    bridge.session.wait(3001)
    (ping,) = bridge.tick()
    return bridge, ping


def test_the_compaction_follows_the_last_ping_while_the_cache_is_warm(home):
    bridge, ping = pinged(home, KEEP_AN_HOUR + COMPACT)
    (line,) = bridge.spent(ping, cache_read_input_tokens=150_000)
    assert line["log"].startswith("Kept the cache warm until") and "150k tokens read, $0.03" in line["log"]
    action = bridge.outlook()["action"]
    assert (action["kind"], action["at"] - bridge.session.now, action["until"] - action["at"]) == ("compact", 3000, 598)
    bridge.session.wait(3000)
    (compaction,) = bridge.tick()
    assert bridge.compact(compaction)["summarise"]


def test_the_alert_follows_the_last_ping(home):
    bridge, ping = pinged(home, KEEP_AN_HOUR)
    bridge.spent(ping, cache_read_input_tokens=150_000)
    bridge.session.wait(3000)
    assert bridge.tick()[0]["log"].startswith("Cache expires in 10 min")


def test_a_ping_that_missed_ends_the_pings_and_the_compaction(home):
    bridge, ping = pinged(home, KEEP_AN_HOUR + COMPACT)
    assert "did not read the cache" in bridge.spent(ping, cache_creation_input_tokens=150_000)[0]["log"]
    assert bridge.outlook()["action"] is None
    assert [receipt.write_tokens for receipt in RECEIPTS.of(bridge.notes.id)] == [150_000]


def test_an_action_that_fails_leaves_the_gap_to_the_next_and_then_to_the_alert(home):
    bridge, ping = pinged(home, KEEP_AN_HOUR + COMPACT)
    bridge.spent(ping, failed=True)
    (compaction,) = bridge.tick()
    bridge.spent(compaction, failed=True)
    assert bridge.tick()[0]["log"].startswith("Cache expires")


def test_an_action_that_never_starts_does_not_silence_the_alert(home):
    home.settings(COMPACT)
    bridge = Bridge(large(home, context=150_000))
    for seconds, alerted in ((3001, False), (15, True)):
        bridge.session.wait(seconds)
        assert ("terminalSequence" in bridge.ask("FileChanged", file_path=bridge.notes.tick_path)) == alerted
