"""Compactions and trims that the planner orders, in a pause and in mid-turn."""

import json
import os
import re
import signal
from collections import deque

import pytest

from tests.e2e.harness.mock_api import Reply, is_summary_request
from tests.e2e.harness.prefix_cache import first_broken_layer

ON = "[compact_when_due]\nenabled = true\n"
EAGER = ON + "pause_seconds = 1\npause_factor = 0.02\nmid_turn_factor = 0.05\n"
IN_PAUSES = ON + "pause_seconds = 1\npause_factor = 0.02\nmid_turn_factor = 99\n"
RULE = "Never touch the vendor folder"
WINDOW = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
PRINT_WINDOW = Reply(tools=[("Bash", {"command": f'echo "window=${WINDOW}."', "description": "echo"})])


def summaries(box):
    return [number for number, body in enumerate(box.api.requests) if is_summary_request(body)]


def sent(box, number=-1):
    return json.dumps(box.api.requests[number]["messages"])


def bill(box):
    """At Opus 5.6 prices, with the summaries."""
    rates = {"input_tokens": 4, "cache_read_input_tokens": 0.2, "output_tokens": 20}
    writes = {"ephemeral_5m_input_tokens": 5, "ephemeral_1h_input_tokens": 8}
    return (
        sum(
            sum(usage[name] * rate for name, rate in rates.items())
            + sum(usage["cache_creation"][name] * rate for name, rate in writes.items())
            for usage in box.api.usages
        )
        / 1e6
    )


def script_work(box, calls, tokens):
    """Tool calls whose results are small on the wire."""
    for _ in range(calls):
        path = box.write(f"data/{len(box.api.requests) + len(box.api.script)}.txt", f"BALLAST{tokens}")
        box.api.script.append(Reply(tools=[("Read", {"file_path": str(path)})]))


def foreseen(box):
    """What the policy would add on today's client, as a share of that client's bill."""
    result = box.json("whatif")
    (row,) = [row for row in result["policies"] if row["name"] == "compact_when_due"]
    return row["added_usd"] / (result["baseline_usd"] - result["client_saved_usd"])


def compare_runs(bare_sandbox, plugin_source, plugin_data, play):
    without, with_it = (bare_sandbox(name=name).install(plugin_source, plugin_data) for name in ("off", "on"))
    with_it.settings(ON)
    for box in (without, with_it):
        play(box, box is with_it)
    saved, expected = 1 - bill(with_it) / bill(without), foreseen(without)
    (outcome,) = with_it.json("report")["actions"]
    print(f"${bill(without):.2f} to ${bill(with_it):.2f}: {saved:.1%}; foreseen {expected:.1%}; reported {outcome}")
    assert saved >= 0.2 and saved - 0.15 <= expected <= saved + 0.05
    assert 0.6 < outcome["saved_usd"] / (bill(without) - bill(with_it)) < 1.1
    assert with_it.json("misses")["misses"] == []
    return with_it


def test_a_300_call_run_costs_a_fifth_less(bare_sandbox, plugin_source, plugin_data):
    def play(box, is_on):
        script_work(box, 300, 1_000)
        assert re.fullmatch(r"mock reply \d+\.\n", box.ask(RULE, timeout=600))

    box = compare_runs(bare_sandbox, plugin_source, plugin_data, play)
    assert RULE in sent(box) and len(box.api.requests) == 301 + len(summaries(box))
    assert (box.state / "timings.log").read_text().count("BridgeTurn") < 40


def test_a_40_turn_day_costs_a_fifth_less(bare_sandbox, plugin_source, plugin_data):
    def play(box, is_on):
        box.env["CLAUDE_CODE_PROMPT_CACHE_TTL"] = "1h"
        terminal = box.open()
        for number in range(40):
            script_work(box, 5, 1_300)
            box.turn(terminal, f"task {number}")
            box.age(120)
            (outlook,) = box.state.glob("sessions/*/outlook.json")
            if json.loads(outlook.read_text())["action"]:
                terminal.until(lambda: box.rows().count('"compact_boundary"') > compacted(box), "a compaction")
                box.compacted = compacted(box) + 1
                terminal.expect(r"Compacted while the cache was warm \(compact_when_due\).*per 100 calls")
        terminal.exit()

    def compacted(box):
        return getattr(box, "compacted", 0)

    box = compare_runs(bare_sandbox, plugin_source, plugin_data, play)
    assert len(summaries(box)) == compacted(box)


def test_the_users_words_outlast_three_compactions_a_resume_and_a_fork(new_box):
    box = new_box
    box.settings(IN_PAUSES)
    terminal = box.open()
    box.turn(terminal, RULE)
    box.turn(terminal, "abandoned words")
    terminal.rewind()
    question = {"question": "Which colour?", "header": "Colour", "multiSelect": False}
    options = [{"label": name, "description": name} for name in ("Magenta", "Teal")]
    box.api.script.append(Reply(tools=[("AskUserQuestion", {"questions": [{**question, "options": options}]})]))
    ended = box.rows().count("stop_hook_summary")
    terminal.submit("ask me")
    terminal.expect("1. Magenta")
    terminal.pump(0.7)
    terminal.press("\r")
    box.wait_for_turn(terminal, ended)
    for number in range(3):
        script_work(box, 6, 20_000)
        box.turn(terminal, f"task {number}")
        terminal.press("a draft")
        terminal.until(lambda: box.rows().count('"compact_boundary"') > number, "the compaction")  # noqa: B023
        terminal.expect(r"Compacted while the cache was warm \(compact_when_due\): 1\d\dk tokens down to")
        terminal.pump(1)
        assert "was warm: " not in terminal.text and "❯ a draft" in terminal.text  # noqa: RUF001
        terminal.press("\x15")
    box.turn(terminal, "before the exit")
    terminal.exit()
    box.turn(resumed := box.open("--continue"), "resumed")
    assert len(summaries(box)) == 3 and first_broken_layer(*box.api.requests[-2:]) is None
    words = re.findall(r"<(?:first-prompt|prompt|answer)>(.*?)</", sent(box))
    assert words == [RULE, "task 2", "task 1", "task 0", r"Asked: Which colour?\nAnswered: Magenta", "ask me"]
    resumed.exit()

    box.turn(fork := box.open("--continue", "--fork-session"), "forked")
    box.run_command(fork, "/compact")
    box.turn(fork, "after the user's own compaction")
    later = re.findall(r"<(?:first-prompt|prompt|answer)>(.*?)</", sent(box))
    assert later == [RULE, "forked", "resumed", "before the exit", *words[1:]]
    stored = b"".join(path.read_bytes() for path in box.state.rglob("*") if path.is_file())
    assert b"vendor folder" not in stored and b"Magenta" not in stored


@pytest.mark.parametrize("own_window", ["", "300000"])
def test_in_mid_turn_the_turn_goes_on_and_the_window_is_as_it_was(new_box, own_window):
    box = new_box
    box.settings(EAGER.replace("pause_seconds = 1", "pause_seconds = 200"))
    box.env |= {WINDOW: own_window} if own_window else {}
    terminal = box.open("--allowedTools", "Bash")
    for _ in range(7):
        script_work(box, 1, 15_000)
        box.api.script.append(PRINT_WINDOW)
    ended = box.rows().count("stop_hook_summary")
    terminal.submit(RULE)
    terminal.press("a draft")
    box.wait_for_turn(terminal, ended)
    terminal.expect(r"Compacted in mid-turn \(compact_when_due\)")
    print(terminal.display)
    assert len(summaries(box)) == 1 and not box.api.script and RULE in sent(box)
    assert set(re.findall(r"window=(\d*)\.", json.dumps(box.api.requests))) == {own_window}
    assert "❯ a draft" in terminal.text  # noqa: RUF001
    assert box.json("status")["sessions"][0]["state"] == "warm"


def test_a_subagent_is_compacted_and_keeps_its_task(new_box):
    box = new_box
    box.settings(EAGER)
    terminal = box.open()
    box.turn(terminal, "hello")
    task = {"description": "work", "prompt": RULE, "subagent_type": "general-purpose"}
    script_work(box, 30, 4_000)
    box.api.subagent_script, box.api.script = box.api.script, deque([Reply(tools=[("Agent", task)])])
    box.turn(terminal, "delegate")
    terminal.expect(r"Compacted a subagent \(compact_when_due\)")
    terminal.expect("finished.*mock reply")
    (summary,) = summaries(box)
    assert f"<first-prompt>{RULE}" in sent(box, summary + 1) and "mock summary" not in sent(box)
    assert box.json("status")["sessions"][0]["state"] == "warm"
    assert [row["count"] for row in box.json("report")["actions"]] == [1]


def test_bounded_history_acts_in_mid_turn(new_box):
    box = new_box
    box.settings("[bounded_history]\nenabled = true\nhigh_tokens = 150_000\nlow_tokens = 80_000\n")
    terminal = box.open()
    box.script_reads(30)
    for number, reply in enumerate(box.api.script):
        reply.thinking = f"thought {number} " * 20
    box.turn(terminal, "read them all")
    terminal.expect(r"Trimmed \d+ tool results with no request")
    sizes = [usage["cache_creation_input_tokens"] + usage["cache_read_input_tokens"] for usage in box.api.usages]
    assert len(sizes) == 31 and max(sizes) < 165_000 and not summaries(box) and box.api.refused_thinking == 0
    terminal.exit()
    box.turn(box.open("--continue"), "resumed")
    assert first_broken_layer(*box.api.requests[-2:]) is None


def test_huge_results_do_not_make_the_client_call_it_thrashing(new_box):
    box = new_box
    box.settings("[bounded_history]\nenabled = true\nhigh_tokens = 90_000\nlow_tokens = 50_000\nkeep_results = 1\n")
    box.script_reads(72, lines=900)
    reads = [reply.tools[0] for reply in box.api.script]
    box.api.script = deque(Reply(tools=reads[start : start + 3]) for start in range(0, 72, 3))
    assert box.ask("read them all") == "mock reply 24.\n"
    assert box.rows().count('"compact_boundary"') >= 4 and not summaries(box)


def test_when_python_fails_as_the_compaction_starts_the_turn_goes_on_whole(new_box):
    box = new_box
    box.settings(EAGER)
    terminal = box.open("--allowedTools", "Bash")
    python = (box.data / "python").read_text().strip()
    flaky = (
        f'#!/bin/sh\ninput=$(cat)\ncase $input in *BridgeCompact*) exit 1;; esac\nprintf %s "$input" | {python} "$@"\n'
    )
    box.write(box.root / "flaky", flaky).chmod(0o755)
    (box.data / "python").write_text(f"{box.root}/flaky\n")
    script_work(box, 9, 15_000)
    box.api.script.append(PRINT_WINDOW)
    box.turn(terminal, RULE)
    print(terminal.display)
    assert not summaries(box) and len(box.api.requests) == 11 and "window=." in sent(box)
    assert all(first_broken_layer(a, b) is None for a, b in zip(box.api.requests, box.api.requests[1:]))


def test_with_auto_compaction_off_nothing_happens_in_mid_turn(new_box):
    box = new_box
    box.settings(EAGER)
    box.client_settings(autoCompactEnabled=False)
    script_work(box, 12, 15_000)
    box.ask(RULE)
    assert not summaries(box) and (box.state / "timings.log").read_text().count("BridgeTurn") == 1


def test_esc_during_a_compaction_leaves_the_history_and_the_window(new_box):
    box = new_box
    box.settings(EAGER.replace("pause_seconds = 1", "pause_seconds = 200"))
    terminal = box.open("--allowedTools", "Bash")
    script_work(box, 6, 15_000)
    box.api.summary_delay = 20
    terminal.submit(RULE)
    terminal.until(lambda: summaries(box), "the summary request")
    terminal.press("\x1b")
    terminal.until(lambda: box.is_idle(terminal), "the interrupt")
    terminal.press("\x15")
    box.settings("")
    box.api.script = deque([PRINT_WINDOW])
    box.turn(terminal, "go on")
    assert "mock summary" not in sent(box) and "window=." in sent(box) and "Compacted" not in terminal.text


def test_a_prompt_sent_during_a_compaction_follows_it(new_box):
    box = new_box
    box.settings(IN_PAUSES)
    terminal = box.open()
    script_work(box, 6, 20_000)
    box.api.summary_delay = 4
    box.turn(terminal, RULE)
    terminal.until(lambda: summaries(box), "the summary request")
    box.turn(terminal, "typed meanwhile")
    assert all(words in sent(box) for words in ("mock summary", RULE, "typed meanwhile")) and len(summaries(box)) == 1


def test_a_crash_during_a_compaction_leaves_no_trace_in_the_settings(new_box):
    box = new_box
    box.settings(EAGER)
    before, terminal = (box.config / "settings.json").read_bytes(), box.open()
    script_work(box, 9, 15_000)
    box.api.summary_delay = 20
    terminal.submit(RULE)
    terminal.until(lambda: summaries(box), "the summary request")
    os.kill(terminal.child.pid, signal.SIGKILL)
    box.settings("")
    box.api.summary_delay = 0
    box.api.script.clear()
    box.turn(resumed := box.open("--continue"), "go on")
    assert len(summaries(box)) == 1 and (box.config / "settings.json").read_bytes() == before
    box.run_command(resumed, "/compact")
    assert len(summaries(box)) == 2
