import json
import os
import time

import pytest

from cachehooks.fingerprint import log
from cachehooks.fingerprint.denials import denied_by_flags, denied_by_settings
from cachehooks.state import retention
from tests.support.plugin import until
from tests.support.sessions import large


def resume_after(plugin, change, version="2.1.266", snapshot=False):
    plugin.use_client(version)
    plugin.commit()
    session = plugin.new_session(60, version=version)
    plugin.start(session)
    until(lambda: not plugin.json("fingerprints")["fingerprints"][0]["unseen"])
    if snapshot:
        session.row("attachment", attachment={"type": "prompt_snapshot"})
    session.turn(30_000).turn(270_000).save()
    change()
    return session, plugin.start(session, "resume")


def named(diff):
    return {change["name"]: change["breaks_cache"] for change in diff["changes"]}


@pytest.mark.parametrize(
    ("version", "snapshot", "breaks", "held"),
    [("2.1.266", False, True, True), ("2.1.358", True, False, False), ("2.1.358", False, True, False)],
)
def test_the_transcript_decides_whether_a_commit_breaks_the_cache(plugin, version, snapshot, breaks, held):
    session, notice = resume_after(plugin, plugin.commit, version, snapshot)
    diff = plugin.json("diff")
    assert (diff["verdict"], named(diff)) == ("broken" if breaks else "stable", {"git head": breaks})
    assert ("git head changed" in notice) == breaks
    assert ("decision" in plugin.prompt(session)) == held


def test_putting_the_input_back_clears_the_forecast(plugin):
    session, notice = resume_after(plugin, lambda: plugin.write("CLAUDE.md", "new"))
    assert "git status, CLAUDE.md changed" in notice
    assert plugin.json("diff", "--now")["verdict"] == "broken"
    (plugin.project / "CLAUDE.md").unlink()
    assert plugin.json("diff", "--now")["verdict"] == "stable"
    assert "Cache warm until" in plugin.start(session, "resume")
    assert plugin.prompt(session) == {}
    assert named(plugin.json("diff", "--from", 2, "--to", 3)) == {"git status": True, "CLAUDE.md": True}


def test_a_resume_that_missed_is_never_stable(plugin):
    session, _ = resume_after(plugin, lambda: None)
    session.wait(60).turn(290_000, 10_000).save()
    diff = plugin.json("diff")
    assert (diff["verdict"], diff["changes"], diff["lost_tokens"]) == ("broken", [], 290_000)


def test_with_no_evidence_the_verdict_is_unknown(plugin):
    plugin.start(session := large(plugin), "resume")
    assert plugin.json("diff", session.path)["verdict"] == "unknown"
    assert plugin.json("diff", large(plugin).path)["verdict"] == "unknown"
    assert "1 logged start" in plugin.command("diff", session.path, "--from", 1, "--to", 2, check=False).stderr


def test_every_kind_of_input_has_its_own_hash(plugin):
    for path in ("docs/style.md", ".claude/rules/a.md", ".claude/skills/s/SKILL.md", ".claude/agents/helper.md"):
        plugin.write(path, "text")
    plugin.write("CLAUDE.md", "See @docs/style.md.")
    plugin.write(".claude/settings.json", {"permissions": {"deny": ["Edit", "Bash(rm *)"]}, "enabledPlugins": {"p": 1}})
    plugin.write(".mcp.json", {"mcpServers": {"db": {"command": "db"}}})
    plugin.write(plugin.config / "projects/-app/memory/MEMORY.md", "text")
    plugin.start(plugin.new_session())
    names = {item["name"].replace(os.sep, "/") for item in plugin.json("fingerprints")["fingerprints"][0]["inputs"]}
    assert {
        "CLAUDE.md",
        "docs/style.md",
        ".claude/rules/a.md",
        ".claude/skills/s/SKILL.md",
        "memory MEMORY.md",
    } <= names
    assert {".claude/agents/helper.md", "denied tool Edit", "MCP server db", "plugin p", "date", "language"} <= names
    assert "denied tool Bash" not in names


@pytest.mark.skipif(os.name == "nt", reason="uses a shell script as git")
def test_a_slow_git_status_is_filled_in_later(plugin):
    plugin.commit()
    gate = plugin.root / "gate"
    script = f'#!/bin/sh\ncase "$*" in *porcelain*) until [ -e "{gate}" ]; do sleep 0.1; done;; esac\necho ok\n'
    plugin.write(plugin.root / "bin/git", script).chmod(0o755)
    plugin.env["PATH"] = f"{plugin.root / 'bin'}:{plugin.env['PATH']}"
    plugin.start(plugin.new_session())
    assert plugin.json("fingerprints")["fingerprints"][0]["unseen"] == ["git status"]
    gate.touch()
    until(lambda: not plugin.json("fingerprints")["fingerprints"][0]["unseen"])


def test_format_1_still_opens(home):
    stored = {"format": 1, "session_id": "s", "at": 1.0, "source": "startup", "project": "/p", "transcript": "/t"}
    inputs = [{"kind": "git", "name": "git head", "hash": "0123456789ab"}]
    home.write(home.state / "fingerprints/s/1.json", {**stored, "inputs": inputs})
    home.write(home.state / "fingerprints/s/2.json", {**stored, "format": 2})
    done = home.command("fingerprints", "--json")
    assert [start["inputs"] for start in json.loads(done.stdout)["fingerprints"]] == [inputs]
    assert "1 damaged or newer" in done.stderr


def test_retention_is_bounded(home, monkeypatch):
    monkeypatch.setattr(log, "STARTS_PER_SESSION", 3)
    for name in ["old", *["busy"] * 5]:
        log.log_fingerprint(log.Fingerprint(session_id=name, at=time.time(), source="", project="", transcript=""))
    os.utime(home.state / "fingerprints/old", (0, time.time() - 91 * 86_400))
    retention.main()
    assert [path.parent.name for path in home.state.glob("fingerprints/*/*")] == ["busy"] * 3


@pytest.mark.parametrize(
    ("rule", "tools"),
    [
        ("Bash(*)", ["Bash"]),
        ("mcp__db__*", ["mcp__db__*"]),
        ("Bash(db -h $(hostname) -a hunter2 drop:*)", []),
        ("Bash(echo ) hunter2 (:*)", []),
        ("Bash(hunter2", []),
    ],
)
def test_no_part_of_a_rules_argument_is_a_denied_tool(rule, tools):
    assert denied_by_settings([rule]) == tools
    assert denied_by_flags([f"Edit,{rule}"]) == denied_by_flags(["Edit", *rule.split()]) == ["Edit", *tools]


def test_words_that_the_last_release_stored_are_scrubbed(plugin):
    inputs = [{"kind": "denied tool", "name": f"denied tool {word}", "hash": "0"} for word in ("hunter2", "Edit")]
    stored = {"format": 1, "session_id": "s", "at": 1.0, "source": "resume", "project": "/p", "transcript": "/t"}
    plugin.write(plugin.state / "fingerprints/s/1.json", {**stored, "inputs": inputs})
    plugin.write(plugin.state / "sessions/s/facts/start", {"forecast": {"breakers": ["denied tool hunter2"]}})
    plugin.write(plugin.state / "sessions/s/outlook.json", {"phases": [{"hold": "denied tool hunter2 changed"}]})
    plugin.start(plugin.new_session())
    assert not [path for path in plugin.state.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]
    assert plugin.json("fingerprints", "s")["fingerprints"][0]["inputs"] == inputs[1:]


def looping_links(plugin):
    rules = plugin.write(".claude/rules/a.md", "text").parent
    for name in "bcd":
        (rules / name).symlink_to(rules)


def huge_import(plugin):
    plugin.write("CLAUDE.md", "See @big.md")
    os.truncate(plugin.write("big.md", "text"), 200 * 2**20)


def pipes(plugin):
    (plugin.project / ".claude").mkdir()
    for name in (".mcp.json", "CLAUDE.md", ".claude/settings.json", ".git"):
        os.mkfifo(plugin.project / name)


def wrong_types(value):
    def write(plugin):
        names = (
            "outputStyle",
            "model",
            "env",
            "modelSettings",
            "enabledPlugins",
            "disabledMcpjsonServers",
            "effortLevel",
        )
        permissions = {"deny": value, "additionalDirectories": value}
        plugin.write(".claude/settings.json", {**dict.fromkeys(names, value), "permissions": permissions})
        here = {"mcpServers": value, "disabledMcpServers": value}
        plugin.write(plugin.config / ".claude.json", {"mcpServers": value, "projects": {str(plugin.project): here}})

    return write


HAZARDS = [looping_links, huge_import, pipes, *map(wrong_types, (5, True, "\0", [[1]], {"a": [1]}))]


@pytest.mark.skipif(os.name == "nt", reason="POSIX links and pipes")
@pytest.mark.parametrize("hazard", HAZARDS)
def test_a_start_is_bounded_and_still_logs_a_fingerprint(plugin, hazard):
    hazard(plugin)
    plugin.shell = ["sh", "-c", 'ulimit -t 2; ulimit -d 150000; eval "$0"']
    plugin.start(large(plugin), "resume")
    (logged,) = plugin.json("fingerprints")["fingerprints"]
    assert len(logged["inputs"]) < 20 and not plugin.errors()
