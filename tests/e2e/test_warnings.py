"""Each message, read off the real client's screen."""

import json

from tests.e2e.harness.mock_api import Reply
from tests.e2e.harness.sandbox import NEW, OLD
from tests.support.plugin import copy_plugin, until


def test_heads_up_then_one_idle_alert_and_no_timer_after_exit(box):
    box.env["CLAUDE_CODE_PROMPT_CACHE_TTL"] = "1h"
    terminal = box.open()
    box.turn(terminal, "hello")
    assert "Cache" not in terminal.text
    box.turn(terminal, "more BALLAST150000")
    terminal.expect(
        r"Cache warm until \d\d:\d\d \(1\d\dk tokens\). Away longer\? /compact first: about \$0\.\d\d in all"
    )
    box.turn(terminal, "a little more")
    assert terminal.text.count("Cache warm until") == 1
    box.age(3005)
    terminal.expect(r"Cache expires in 10 min \(1\d\dk tokens, \$1\.\d\d\). Any message keeps it; /compact shrinks it")
    if box.version == NEW:
        terminal.expect("❯ /compact")  # noqa: RUF001
    terminal.pump(6)
    assert terminal.text.count("Cache expires") == (box.version == NEW)  # a lasting line there, a toast here
    (notification,) = [text for text in terminal.notifications if "Cache expires" in text]
    assert "app · Mock title" in notification or box.version == OLD
    assert len(box.api.requests) == 3 and len(box.timers()) == 1
    terminal.exit()
    until(lambda: not box.timers())


def test_the_alert_says_when_the_client_will_compact_by_itself(new_box):
    new_box.env["CLAUDE_CODE_PROMPT_CACHE_TTL"] = "1h"
    terminal = new_box.open()
    new_box.grow(terminal)
    new_box.age(3005)
    terminal.expect(r"Claude Code should compact it by itself at \d\d:\d\d")


def test_the_alert_reaches_a_user_stuck_on_a_permission_prompt(box):
    terminal = box.open()
    box.turn(terminal, "hello")
    box.api.script.append(Reply(tools=[("Bash", {"command": "touch made.txt", "description": "touch"})]))
    terminal.submit("more BALLAST300000")
    terminal.expect("Do you want to proceed")
    terminal.until(lambda: "touch made.txt" in box.rows(), "the tool call in the transcript")
    box.age(245)
    terminal.until(lambda: any("on your approval" in text for text in terminal.notifications), "the notification")


def test_a_cold_prompt_is_held_once_and_then_the_miss_is_priced(box):
    terminal = box.open()
    box.grow(terminal)
    box.age(3600)
    terminal.submit("my precious prompt")
    terminal.expect(r"Cache expired 5\d min ago \(3\d\dk tokens\)")
    assert len(box.api.requests) == 2
    if box.version == NEW:
        terminal.expect(r"1. Send as it is, 3\d\dk tokens: about \$1.\d\d .*Compact first.*\$1.\d\d .*Cancel")
    else:
        terminal.expect(r"Up, then Enter sends: \$\d.\d\d \(cheapest\). /compact now still pays one pass.*/clear drops")
        terminal.press("\x1b[A")
    terminal.pump(1)  # a dialog ignores keys at first
    terminal.press("\r")
    terminal.expect(r"Cache miss: 3\d\dk tokens rewritten, \$1.\d\d extra. Expired cache: 1 h since")
    assert "my precious prompt" in json.dumps(box.api.requests[2]["messages"][-2:])


def test_between_the_thresholds_a_line_replaces_the_hold(box):
    terminal = box.open()
    box.grow(terminal, 150_000)
    box.age(3600)
    box.turn(terminal, "go on")
    terminal.expect(r"Cache expired 5\d min ago. This prompt rewrites 1\d\dk tokens")
    assert len(box.api.requests) == 3


def test_compaction_outcomes_warm_and_cold(box):
    terminal = box.open()
    box.grow(terminal)
    terminal.submit("/compact")
    terminal.expect(r"Compacted while the cache was warm: 3\d\dk tokens down to about \d\dk")
    box.turn(terminal, "more BALLAST300000")
    box.age(3600)
    terminal.submit("/compact")
    terminal.expect("Compacted on a cold cache, which paid one full pass")
    box.turn(terminal, "the first prompt after it is not held")
    assert "Compacted while" not in json.dumps(box.api.requests)


def test_resume_and_fork_notices(box):
    box.ask("hello")
    box.ask("more BALLAST300000", "--continue")
    resume = ["--resume", box.transcripts[-1].stem]
    terminal = box.open(*resume)
    terminal.expect(r"Cache warm until \d\d:\d\d \(3\d\dk tokens\), and no input")
    terminal.exit()
    box.age(7200)
    for flags in ([*resume, "--fork-session"], resume):
        terminal = box.open(*flags)
        terminal.expect(r"Cache expired 1 h 5\d min ago \(3\d\dk tokens\). The next prompt sends it: \$")
        terminal.exit()


def test_a_resume_that_will_surely_miss_names_the_input_and_is_held(bare_sandbox, plugin_source, plugin_data):
    box = bare_sandbox(OLD).install(plugin_source, plugin_data)
    box.commit()
    terminal = box.open()
    box.grow(terminal)
    terminal.exit()
    box.commit()
    assert [change["name"] for change in box.json("diff", "--now")["changes"]] == ["git head"]
    terminal = box.open("--continue")
    terminal.expect("This resume will miss the cache: git head changed .* Restore that and resume again by")
    terminal.submit("/cachehooks:diff")
    terminal.expect("Prefix broken: the latest resume.*breaks system git head changed")
    terminal.submit("go on")
    terminal.expect("Up, then Enter sends")
    assert len(box.api.requests) == 2


def test_a_wrong_resume_notice_is_corrected(new_box):
    terminal = new_box.open()
    new_box.grow(terminal)
    terminal.exit()
    new_box.api.cache.entries.clear()
    terminal = new_box.open("--continue")
    new_box.turn(terminal, "go on")
    terminal.expect("The resume notice was wrong. Cache miss: .* Server: the request repeated the cached prefix")


def test_an_unattended_run_is_never_held_and_still_fingerprinted(box):
    box.ask("hello")
    box.ask("more BALLAST300000", "--continue")
    box.age(7200)
    assert box.ask("go on", "--continue").strip() == "mock reply 2."
    assert [start["source"] for start in box.json("fingerprints")["fingerprints"]] == ["startup", "resume", "resume"]
    assert not box.timers()


def test_bad_settings_give_one_line(box):
    box.settings('[guard]\nmode = "block"\n')
    terminal = box.open()
    box.grow(terminal)
    terminal.expect("Cache warm until")
    assert terminal.text.count("config.toml: guard.mode should be") == 1


def test_a_module_that_cannot_reach_python_leaves_the_messages_to_the_hooks(bare_sandbox, plugin_data, tmp_path):
    module = copy_plugin(tmp_path / "source") / "hooks/register.js"
    module.write_text(module.read_text().replace("hooks/main.py", "hooks/missing.py"))
    box = bare_sandbox().install(tmp_path / "source", plugin_data)
    terminal = box.open()
    box.grow(terminal)
    box.age(245)
    terminal.expect("Cache expires in")
    box.age(3600)
    terminal.submit("go on")
    terminal.expect("Enter again sends")
    terminal.pump(1)
    terminal.press("\r")
    terminal.expect("Cache miss")


def test_prompts_rarely_meet_a_stale_outlook(box):
    terminal = box.open()
    for number in range(20):
        if number % 5 == 1:
            box.script_reads(2)
        if number % 10 == 3:
            box.api.script.append(Reply("too slow", delay=3))
            terminal.submit("to be interrupted")
            terminal.press("\x1b")
            terminal.pump(1)
            terminal.press("\x15")
        if number == 12:
            terminal.submit("/compact")
            terminal.expect("Compacted")
        box.turn(terminal, f"turn {number}")
    timings = (box.state / "timings.log").read_text()
    print(f"stale at {timings.count('StaleOutlook')} of {timings.count('UserPromptSubmit')} prompts")
    assert timings.count("StaleOutlook") <= timings.count("UserPromptSubmit") / 20


def test_a_prompt_typed_during_a_tool_that_outlasts_the_cache_is_not_lost(box):
    box.client_settings(permissions={"allow": ["Bash"]})
    terminal = box.open()
    box.turn(terminal, "hello")
    box.api.script.append(Reply(tools=[("Bash", {"command": "sh wait.sh", "description": "wait"})]))
    box.write("wait.sh", "until [ -e go ]; do sleep 0.2; done")
    terminal.submit("more BALLAST300000")
    terminal.until(lambda: "wait.sh" in box.rows(), "the tool call in the transcript")
    box.age(3600)
    terminal.submit("typed meanwhile")
    box.write("go", "")
    terminal.until(lambda: "typed meanwhile" in json.dumps(box.api.requests), "the prompt in a request")
