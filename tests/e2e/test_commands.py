import json

from tests.e2e.harness.sandbox import NEW

ANSWERS = {
    "status": r"Cache warm until \d\d:\d\d: \d min left of a 5 min TTL",
    "diff": "no resume and no miss",
    "misses": "No misses in 2 calls",
    "report": "Uncached input",
    "report --window": "The last five hours",
    "context": "2 calls carried.*What to do",
    "session": "Total: 2 calls",
    "whatif": "Recommendation",
    "export --label ana": "Wrote 2 calls",
    "watch": "expiry +context +stake",
    "fingerprints": "startup",
    "demo": "Compacted while",
    "doctor": "hook timings",
    "quiet": "cachehooks is muted",
    "quiet off": "warns in this session again",
    "keep 20m": "Keeping the cache warm until|Keep-warm needs a client",
    "keep off": "Keep-warm is off",
    "trim": "Nothing to trim|Trimming needs Claude Code",
    "setup": "is now your status line",
}


def test_each_slash_command_answers_with_no_request_and_adds_nothing(box):
    terminal = box.open(columns=80)
    box.grow(terminal)
    for command, answer in ANSWERS.items():
        terminal.submit(f"/cachehooks:{command}")
        terminal.expect(answer)
    assert ("blocked by hook" in terminal.text) == (box.version != NEW)
    assert len(box.api.requests) == 2
    box.turn(terminal, "go on")
    assert "cachehooks:" not in json.dumps(box.api.requests[-1]["messages"])


def test_the_status_line_is_right_in_a_session_and_after_a_resume(box):
    box.ask("/cachehooks:setup")
    assert not box.api.requests
    terminal = box.open()
    box.grow(terminal)
    terminal.expect(r"cache warm \d min \| \$1.\d\d at stake \| read \d\dk, wrote 300k")
    terminal.exit()
    terminal = box.open("--continue")
    terminal.expect(r"cache warm \d min" if box.version == NEW else "cache may miss")
    box.age(400)
    terminal.expect(r"cache cold \| \$1.\d\d at stake")
    assert "app" in box.command("watch").stdout
