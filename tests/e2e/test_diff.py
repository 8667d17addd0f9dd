"""`diff` against the request bodies that the mock received."""

import json
import re
import time
from pathlib import Path

import pytest

from tests.e2e.harness.prefix_cache import first_broken_layer
from tests.e2e.harness.sandbox import NEW, OLD
from tests.support.plugin import PYTHON, git, until

SERVER = {"words": {"command": PYTHON, "args": [str(Path(__file__).parent / "harness/mcp_server.py")]}}
SKILL = "---\nname: extra\ndescription: An extra helper.\n---\nHelp.\n"
HOOK = {"SessionStart": [{"hooks": [{"type": "command", "command": "echo fresh context"}]}]}


def add_server(box):
    account = json.loads((box.config / ".claude.json").read_text())
    box.write(box.config / ".claude.json", {**account, "mcpServers": SERVER})


def remove_server(box):
    box.claude("mcp", "remove", "--scope", "user", "words")


def no_tool_search(box):
    box.env["ENABLE_TOOL_SEARCH"] = "false"


def another_date(box):
    box.env["TZ"] = "Etc/GMT-14" if time.gmtime().tm_hour >= 11 else "Etc/GMT+12"


def write_memory(box):
    box.write(box.transcripts[-1].parent / "memory/MEMORY.md", "- likes tea\n")


def setting(**values):
    return lambda box: box.client_settings(**values)


def file(path, text):
    return lambda box: box.write(box.config / path[2:] if path.startswith("~/") else path, text)


# row: (set-up before the session, change before the resume, the resume's flags, what `diff` should name if it breaks)
ROWS = {
    "nothing": (None, None, [], ""),
    "git commit": (None, lambda box: box.commit(), [], "git head"),
    "git branch": (None, lambda box: git(box.project, "checkout", "-qb", "other"), [], "git branch"),
    "dirty file": (None, file("new.txt", "x"), [], "git status"),
    "project CLAUDE.md": (None, file("CLAUDE.md", "Be brief."), [], "CLAUDE.md"),
    "user CLAUDE.md": (None, file("~/CLAUDE.md", "Be kind."), [], "user CLAUDE.md"),
    "memory": (None, write_memory, [], "MEMORY.md"),
    "date": (None, another_date, [], "date"),
    "output style": (None, setting(outputStyle="Explanatory"), [], "output style"),
    "language": (None, setting(language="French"), [], "language"),
    "add-dir": (None, None, ["--add-dir", "/usr"], "--add-dir"),
    "appended prompt": (None, None, ["--append-system-prompt", "Rhyme."], "--append-system-prompt"),
    "skill": (None, file("~/skills/extra/SKILL.md", SKILL), [], ""),
    "agent": (None, file("~/agents/extra.md", SKILL), [], ""),
    "hook output": (None, setting(hooks=HOOK), [], ""),
    "plan mode": (None, None, ["--permission-mode", "plan"], ""),
    "fork": (None, None, ["--fork-session"], ""),
    "fork after a denial": (None, setting(permissions={"deny": ["Edit"]}), ["--fork-session"], "Edit"),
    "server added": (None, add_server, [], "words"),
    "server removed": (add_server, remove_server, [], "words"),
    "server added, no tool search": (no_tool_search, add_server, [], "words"),
    "tool denied": (None, setting(permissions={"deny": ["Edit"]}), [], "Edit"),
    "tool search off": (None, no_tool_search, [], "tool search"),
    "TTL": (None, lambda box: box.env.update(CLAUDE_CODE_PROMPT_CACHE_TTL="1h"), [], "TTL"),
    "model": (None, None, ["--model", "claude-sonnet-4-6"], "model"),
    "effort": (None, None, ["--effort", "low"], "effort"),
}


def check(box, diff, name):
    layer = first_broken_layer(*box.api.requests[-2:])
    breaking = [change for change in diff["changes"] if change["breaks_cache"]]
    assert diff["verdict"] == ("broken" if layer else "stable"), diff
    assert (breaking[0]["layer"] if breaking else None) == layer, diff
    assert not layer or (name and any(name in change["name"] for change in breaking)), diff
    assert "unknown" not in [miss["cause"] for miss in box.json("misses")["misses"]]


def begin(box):
    box.model = box.model.removesuffix("[1m]")  # with it, 2.1.266 changes its tools at every resume
    box.write(".gitignore", "CLAUDE.md\n")
    box.write("CLAUDE.md", "Be thorough.")
    box.commit()
    box.ask("hello BALLAST100000")
    until(lambda: not any(start["unseen"] for start in box.json("fingerprints")["fingerprints"]))


@pytest.mark.parametrize("row", ROWS)
def test_resume_table(box, row):
    prepare, change, flags, name = ROWS[row]
    if prepare:
        prepare(box)
    begin(box)
    if change:
        change(box)
    box.ask("again", "--continue", *flags)
    diff = box.json("diff", box.transcripts[-1])
    assert diff["basis"] == ("requests" if box.version == NEW else "inputs")
    check(box, diff, name)
    # The forecast, made from the fingerprints before the request was sent, has to agree as well.
    start = json.loads((box.state / "sessions" / box.transcripts[-1].stem / "facts/start").read_text())
    if change is None or "Edit" not in name:  # the open session's own watch on the settings covers that
        assert bool(start["forecast"]["breakers"]) == (diff["verdict"] == "broken"), start


def test_appended_prompt_with_the_snapshot_off(new_box):
    begin(new_box)
    new_box.ask("again", "--continue", "--system-prompt-snapshot", "off", "--append-system-prompt", "Rhyme.")
    check(new_box, new_box.json("diff"), "--append-system-prompt")
    assert re.search(r"\+.*Rhyme", new_box.command("diff", "--full").stdout)


def test_client_upgrade(bare_sandbox, plugin_source, plugin_data):
    box = bare_sandbox(OLD).install(plugin_source, plugin_data)
    begin(box)
    box.version = NEW
    box.ask("again", "--continue", "--model", "claude-opus-5")
    check(box, box.json("diff"), "client version")
    assert [miss["cause"] for miss in box.json("misses")["misses"]] == ["client_upgrade"]


def test_an_interactive_resume_with_nothing_changed(box):
    terminal = box.open()
    box.turn(terminal, "hello BALLAST50000")
    terminal.exit()
    box.turn(box.open("--continue"), "again")
    assert box.json("diff")["verdict"] == ("broken" if first_broken_layer(*box.api.requests[-2:]) else "stable")


def test_a_session_from_before_the_plugin(bare_sandbox):
    box = bare_sandbox()
    begin(box)
    box.ask("again", "--continue")
    check(box, box.json("diff"), "")
    box.ask("again", "--continue", "--disallowedTools", "Edit")
    diff = box.json("diff")
    check(box, diff, "Edit")
    assert (diff["basis"], diff["tokens_behind"] > 100_000) == ("requests", True)


@pytest.mark.parametrize(
    ("command", "name"),
    [("/model claude-opus-4-8[1m]", "model"), ("/effort low", "effort"), ("/mcp disable words", "words")],
)
def test_changes_in_mid_session(box, command, name):
    no_tool_search(box)
    add_server(box)
    box.settings('[guard]\nmode = "off"')
    terminal = box.open()
    terminal.pump(2)
    box.turn(terminal, "hello BALLAST300000")
    terminal.submit(command)
    terminal.pump(2)
    if "Yes" in terminal.text:
        terminal.press("\r")
        terminal.pump(1)
    box.turn(terminal, "again")
    diff = box.json("diff", "--call", "2")
    if box.version == NEW or name != "words":
        check(box, diff, name)
    else:  # without request rows, only the miss shows
        assert diff["verdict"] == ("broken" if first_broken_layer(*box.api.requests[-2:]) else "stable")
    if name == "model":
        terminal.expect(r"Cache miss: 3\d\dk tokens rewritten, \$\d.\d\d extra. Model switch")
