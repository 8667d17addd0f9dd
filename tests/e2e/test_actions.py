"""Trim, bounded history, compaction and pings, carried out by the hooks module."""

import base64
import json
import re

import pytest

from tests.e2e.harness.mock_api import Reply, is_summary_request
from tests.e2e.harness.prefix_cache import first_broken_layer

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
LOW_THRESHOLDS = "[warn]\nmin_usd = 0.1\n[guard]\nmin_usd = 0.1\n"
CLEARED = "cachehooks cleared this"


def long_session(box, settings=LOW_THRESHOLDS, results=20):
    box.settings(settings)
    terminal = box.open()
    box.script_reads(results)
    box.turn(terminal, "read them all")
    return terminal


def choose(terminal, number):
    terminal.expect("What should happen to this prompt")
    terminal.pump(1)
    terminal.press(str(number))


def paste_image(box, terminal):
    image = box.project / "dot.png"
    image.write_bytes(base64.b64decode(PNG))
    terminal.press(f"\x1b[200~{image}\x1b[201~")
    terminal.expect(r"Image #\d")


def send_again(box, terminal):
    ended = box.rows().count("stop_hook_summary")
    terminal.pump(1)
    terminal.press("\r")
    box.wait_for_turn(terminal, ended)


def size(body):
    return len(json.dumps(body))


def test_a_trim_from_the_dialog_is_free_and_stays_stable(new_box):
    box, requests = new_box, new_box.api.requests
    terminal = long_session(box)
    box.age(3600)
    count = len(requests)
    box.write("note.txt", "the mentioned file")
    paste_image(box, terminal)
    terminal.submit(" see @note.txt and go on")
    terminal.expect(r"2. Trim old tool results first, leaving \d\dk: about \$0.\d\d")
    choose(terminal, 2)
    terminal.expect(r"Trimmed 1\d tool results with no request.*Enter sends your prompt")
    terminal.until(lambda: "compact_boundary" in box.rows(), "the trim in the transcript")
    (clock,) = box.json("status")["sessions"]
    send_again(box, terminal)
    assert len(requests) == count + 1
    ratio = size(requests[-1]) / size(requests[-2])
    print(f"after the trim: {ratio:.0%}")
    assert ratio < 0.6
    sent = json.dumps(requests[-1]["messages"][-2:])
    assert "and go on" in sent and '"image"' in sent and "the mentioned file" in sent
    real_context = sum(box.api.usages[-1][name] for name in ("cache_creation_input_tokens", "cache_read_input_tokens"))
    assert clock["state"] == "unknown" and abs(clock["context_tokens"] / real_context - 1) < 0.25

    path = re.search(r"Read it at (\S+?)\]", json.dumps(requests[-1]))[1]
    box.api.script.append(Reply(tools=[("Read", {"file_path": path})]))
    box.turn(terminal, "read the first one back")
    assert "file 0 line 399" in json.dumps(requests[-1]["messages"][-2:])
    terminal.pump(1)
    terminal.exit()
    box.turn(resumed := box.open("--continue"), "resumed")
    assert box.json("diff")["verdict"] == "stable"
    resumed.exit()
    box.turn(box.open("--continue", "--fork-session"), "forked")
    assert [first_broken_layer(a, b) for a, b in zip(requests[count:], requests[count + 1 :])] == [None] * 4

    report = box.json("report")
    assert report["totals"]["calls"] == len(requests)
    for ours, theirs in (("cache_write", "cache_creation_input"), ("cache_read", "cache_read_input")):
        assert report["totals"][f"{ours}_tokens"] == sum(usage[f"{theirs}_tokens"] for usage in box.api.usages)
    assert box.json("misses")["misses"] == []
    assert box.json("diff")["verdict"] == "stable"
    assert [(row["action"], row["saved_usd"] > 0.2) for row in report["actions"]] == [("trim", True)]


def test_a_trim_draws_no_refusal_for_thinking_and_a_large_result_can_be_read_back(new_box):
    box = new_box
    box.settings("[trim]\nkeep_tokens = 0\n")
    terminal = box.open()
    box.script_reads(3, lines=900)
    for number, reply in enumerate(box.api.script):
        reply.thinking = f"thought {number} " * 200
    box.turn(terminal, "read them all")
    terminal.submit("/cachehooks:trim")
    terminal.expect("drops Claude's earlier thinking.*/rewind restores no code.*tokens of thinking bound to them")
    box.turn(terminal, "go on")
    sent = json.dumps(box.api.requests[-1])
    assert (box.api.refused_thinking, "thought 0" in sent, "thought 1" in sent) == (0, True, False)
    size, path = re.search(r"about (\d+)k tokens\). Read it at (\S+?)\]", sent).groups()
    box.api.script.append(Reply(tools=[("Read", {"file_path": path})]))
    box.turn(terminal, "read it back")
    assert int(size) >= 18 and "file 0 line 899" in json.dumps(box.api.requests[-1]["messages"][-2:])
    terminal.exit()
    box.turn(box.open("--continue"), "resumed")
    assert box.api.refused_thinking == 0 and first_broken_layer(*box.api.requests[-2:]) is None


def test_what_hangs_on_a_result_survives_two_trims(new_box):
    box = new_box
    reply = {"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": "context from a hook"}}
    command = f"grep -q data/4.txt && echo '{json.dumps(reply)}'; exit 0"
    box.client_settings(hooks={"PostToolUse": [{"hooks": [{"type": "command", "command": command}]}]})
    box.write("data/CLAUDE.md", "a nested instruction")
    box.settings("[trim]\nkeep_tokens = 0\n")
    terminal = box.open()
    box.script_reads(8)
    box.api.script[2].delay = 4
    paste_image(box, terminal)
    terminal.submit(" read them all")
    terminal.until(lambda: len(box.api.requests) == 3, "the slow reply")
    box.turn(terminal, "typed in mid-turn")
    for cleared in (5, 8):
        terminal.submit("/cachehooks:trim")
        terminal.until(lambda: box.rows().count('"compact_boundary"') == cleared // 4, "the trim")  # noqa: B023
        box.script_reads(3, lines=300)
        box.turn(terminal, "go on")
        sent = json.dumps(box.api.requests[-1])
        assert sent.count(CLEARED) == cleared
        for survivor in ("a nested instruction", "typed in mid-turn", "context from a hook", '"image"', "read them"):
            assert survivor in sent
    assert not any(map(is_summary_request, box.api.requests))


def test_auto_mode_trims_a_session_that_goes_cold_or_resumes_cold(new_box):
    box = new_box
    terminal = long_session(box, LOW_THRESHOLDS + '[trim]\nmode = "auto"\n')
    terminal.pump(2)
    assert "Trimmed" not in terminal.text
    box.age(3600)
    terminal.expect("Trimmed 1\\d tool results")
    box.script_reads(20, lines=390)
    box.turn(terminal, "goes with no hold")
    terminal.exit()
    box.age(3600)
    count = len(box.api.requests)
    terminal = box.open("--continue")
    terminal.expect("Trimmed 20 tool results")
    box.turn(terminal, "and so does this")
    assert len(box.api.requests) == count + 1
    assert size(box.api.requests[-1]) < 0.6 * size(box.api.requests[-2])


def test_no_trim_is_queued_while_a_turn_waits_on_a_cold_cache(new_box):
    box = new_box
    terminal = long_session(box, LOW_THRESHOLDS + '[trim]\nmode = "auto"\n')
    box.api.script.append(Reply(tools=[("Bash", {"command": "touch made.txt", "description": "touch"})]))
    terminal.submit("go on")
    terminal.expect("Do you want to proceed")
    terminal.until(lambda: "touch made.txt" in box.rows(), "the tool call in the transcript")
    box.age(3600)
    terminal.pump(3)
    send_again(box, terminal)
    box.turn(terminal, "again")
    assert "cachehooks" not in json.dumps([body["messages"][1:] for body in box.api.requests])


@pytest.mark.parametrize("goes_on", [True, False])
def test_after_a_rewind_the_dialog_counts_only_the_live_branch(new_box, goes_on):
    box = new_box
    box.settings(LOW_THRESHOLDS)
    terminal = box.open()
    box.grow(terminal, 200_000)
    box.script_reads(12)
    box.turn(terminal, "read them all")
    terminal.rewind()
    if goes_on:
        box.turn(terminal, "another way")
    box.age(3600)
    terminal.submit("go on")
    terminal.expect(r"1. Send as it is, 2[12]\dk tokens: about \$1.\d\d \(cheapest\) 2. Compact first")


def test_python_failing_sends_the_prompt_untrimmed_and_starts_no_summary(new_box):
    box = new_box
    terminal = long_session(box)
    box.age(3600)
    terminal.submit("my prompt")
    terminal.expect("What should happen")
    (box.data / "python").write_text("/bin/false\n")
    choose(terminal, 2)
    terminal.expect("/compact cachehooks: clear old tool results")
    send_again(box, terminal)
    box.age(3600)
    (box.data / "python").write_text("/bin/false\n")
    box.turn(terminal, "another prompt")
    assert "my prompt" in json.dumps(box.api.requests[-2]["messages"][-2:])
    assert CLEARED not in json.dumps(box.api.requests)
    assert not any(map(is_summary_request, box.api.requests))


def test_cancel_and_compact_keep_the_prompt(new_box):
    box = new_box
    terminal = box.open()
    box.grow(terminal)
    box.age(3600)
    terminal.submit("first try")
    choose(terminal, 3)
    terminal.expect("not sent; your prompt is back")
    assert len(box.api.requests) == 2
    send_again(box, terminal)
    box.age(3600)
    terminal.submit("second try")
    choose(terminal, 2)
    terminal.expect("Compacted on a cold cache")
    send_again(box, terminal)
    assert "first try" in json.dumps(box.api.requests[2]) and "second try" in json.dumps(box.api.requests[-1])
    assert "cachehooks" not in json.dumps(box.api.requests[3]["messages"][-1])


def test_bounded_history_trims_once_down_to_the_low_watermark(new_box):
    box = new_box
    terminal = long_session(box, "[bounded_history]\nenabled = true\nhigh_tokens = 150_000\nlow_tokens = 100_000\n", 14)
    terminal.expect(
        r"/compact cachehooks.*Trimmed 6 tool results with no request: 15\dk tokens down to about (9\d|100)k"
    )
    box.turn(terminal, "go on")
    usage = box.api.usages[-1]
    assert 90_000 < usage["cache_creation_input_tokens"] + usage["cache_read_input_tokens"] < 102_000
    terminal.pump(2)
    assert box.rows().count('"compact_boundary"') == 1


def test_compact_before_expiry(new_box):
    box = new_box
    box.env["CLAUDE_CODE_PROMPT_CACHE_TTL"] = "1h"
    box.settings("[compact_before_expiry]\nenabled = true\n")
    terminal = box.open()
    box.grow(terminal, 150_000)
    box.age(3005)
    terminal.expect("Compacted while the cache was warm")
    assert "Cache expires" not in terminal.text
    box.age(7200)
    box.turn(terminal, "back again")
    (outcome,) = box.json("report")["actions"]
    assert (outcome["action"], outcome["spent_usd"] > 0, outcome["saved_usd"] > 0.8) == ("compact", True, True)


def test_the_compaction_follows_the_last_ping(new_box):
    box = new_box
    box.env["CLAUDE_CODE_PROMPT_CACHE_TTL"] = "1h"
    policies = "[compact_before_expiry]\nenabled = true\n[keep_warm]\nenabled = true\nmax_minutes = 0.1\n"
    terminal = box.open()
    box.grow(terminal, 150_000)
    box.settings("[warn]\nlead_1h_seconds = 3596\n" + policies)
    terminal.expect("Compacted while the cache was warm")
    ping, summary = box.api.requests[2:]
    assert ping["max_tokens"] == 1 and '"ttl": "1h"' in json.dumps(ping) and is_summary_request(summary)


def test_keep_warm_adds_nothing_and_stops_at_the_first_ping_that_misses(new_box):
    box, requests = new_box, new_box.api.requests
    box.settings("[warn]\nlead_5m_seconds = 296\n")
    terminal = box.open()
    box.grow(terminal)
    terminal.submit("/cachehooks:keep 2h")
    terminal.expect(r"Keeping the cache warm until .* at most \d+ pings")
    terminal.until(lambda: len(requests) == 4, "two pings")
    assert all(usage["cache_read_input_tokens"] > 300_000 for usage in box.api.usages[2:])
    box.api.cache.entries.clear()
    terminal.expect("the last ping did not read the cache")
    terminal.pump(6)
    assert len(requests) == 5
    box.turn(terminal, "back again")
    assert "automatic cache refresh" not in json.dumps(requests[5])
    assert first_broken_layer(requests[1], requests[5]) is None
    (outcome,) = box.json("report")["actions"]
    assert (outcome["count"], outcome["saved_usd"] < 0) == (3, True)
