"""Turning the policies on, leaving, and coming back."""

import json

from tests.e2e.harness.mock_api import Reply, is_summary_request


def test_the_welcome_comes_once_and_one_command_turns_the_default_on_and_off(box):
    terminal = box.open()
    terminal.expect("cachehooks is on.*Try /cachehooks:status")
    terminal.submit("/cachehooks:apply")
    terminal.expect(r"\[compact_when_due\] enabled = true.*detail.*thinking.*/rewind.*It is on now")
    assert ("Upgrade first" in terminal.text) == (box.version < "2.1.358")
    terminal.press("\x15")
    box.turn(terminal, "hello")
    terminal.submit("/cachehooks:quiet")
    terminal.expect("is muted")
    terminal.press("\x15")
    terminal.submit("/cachehooks:status")
    terminal.expect("On: compact_when_due.*Muted in this session")
    terminal.press("\x15")
    terminal.submit("/cachehooks:whatif")
    terminal.expect("Keep what is on: compact_when_due")
    terminal.press("\x15")
    terminal.submit("/cachehooks:apply --undo")
    terminal.expect("Taken back")
    assert not (box.state / "config.toml").exists() and len(box.api.requests) == 1
    terminal.exit()
    box.turn(again := box.open(), "hello")
    assert "cachehooks is on" not in again.text and "cachehooks is on" not in json.dumps(box.api.requests)


def test_away_pings_through_a_short_absence_and_compacts_before_a_long_one(new_box):
    box = new_box
    box.env["CLAUDE_CODE_PROMPT_CACHE_TTL"] = "1h"
    terminal = box.open()
    box.grow(terminal, 150_000)
    terminal.submit("/cachehooks:away 90m")
    terminal.expect(r"Away until \d\d:\d\d: keeping it warm with 1 ping, about \$0.07 in all")
    box.age(3005)
    terminal.expect(r"Kept the cache warm until \d\d:\d\d \(17\dk tokens read")
    box.turn(terminal, "back again")
    assert box.api.usages[-1]["cache_read_input_tokens"] > 170_000
    terminal.submit("/cachehooks:away 20h")
    terminal.expect(r"compacting now, about \$0.\d\d in all.*Compacted while the cache was warm \(away\)")
    box.turn(terminal, "good morning")
    assert "<first-prompt>hello" in json.dumps(box.api.requests[-1])
    terminal.submit("/cachehooks:report")
    terminal.expect("Net saving so far")


def test_keep_warm_covers_a_small_session_that_waits_on_background_work(new_box):
    box = new_box
    box.settings("[keep_warm]\nenabled = true\n")
    terminal = box.open("--allowedTools", "Bash")
    work = {"command": "while [ ! -e done ]; do sleep 0.2; done", "description": "work", "run_in_background": True}
    box.api.script.append(Reply(tools=[("Bash", work)]))
    box.turn(terminal, "start it")
    box.age(245)
    terminal.expect("Kept the cache warm until")
    ended = box.rows().count("stop_hook_summary")
    box.write("done", "")
    box.wait_for_turn(terminal, ended)
    count = len(box.api.requests)
    box.age(245)
    terminal.pump(3)
    assert len(box.api.requests) == count


def test_compact_before_expiry_steps_in_when_the_clients_own_does_not_come(new_box):
    box = new_box
    box.env["CLAUDE_CODE_PROMPT_CACHE_TTL"] = "1h"
    box.settings("[compact_before_expiry]\nenabled = true\n")
    terminal = box.open()
    box.grow(terminal, 250_000)
    box.age(53 * 60)
    terminal.pump(3)
    assert not any(map(is_summary_request, box.api.requests))
    box.age(2 * 60)  # this does not move the open client's own clock
    terminal.expect(r"Compacted while the cache was warm \(compact_before_expiry\)")


def test_stop_suggests_an_overdue_compaction_and_a_cold_resume_lists_every_choice(new_box):
    box = new_box
    terminal = box.open()
    box.grow(terminal, 150_000)
    box.script_reads(20)
    box.api.script.extend(Reply(tools=[("Read", {"file_path": str(box.write(f"{n}.txt", "x"))})]) for n in range(15))
    box.turn(terminal, "work")
    terminal.expect(r"Each call re-reads 3\d\dk tokens. /compact costs about \$0.\d\d in all, and saves \$6.\d\d per")
    terminal.exit()
    box.age(7200)
    box.open("--continue").expect(r"sends it: \$1.\d\d. /cachehooks:trim first leaves 1\d\dk: about \S+ \(cheapest\)")
