"""Whatever is broken, the prompt goes through and nothing leaks."""

import json
import os
import random
import shutil
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cachehooks.state.logs import log_error
from cachehooks.system.files import read_bytes
from tests.support.plugin import HOOKS, until
from tests.support.sessions import large, log_request

posix_only = pytest.mark.skipif(os.name == "nt", reason="POSIX permissions and signals")
GARBAGE = [b"", b"\xff\xfe\x00", b"null", b"[1]", b'{"hook_event_name": 3}', b"[" * 100_000]


@pytest.mark.parametrize("stdin", GARBAGE, ids=range(len(GARBAGE)))
def test_garbage_on_stdin(plugin, stdin):
    assert plugin.feed("UserPromptSubmit", stdin) == {}


def test_a_client_that_exits_before_it_writes_the_input_is_no_fault(plugin):
    assert (plugin.feed("Stop", b""), plugin.errors()) == ({}, "")


def test_a_deleted_transcript(plugin):
    session = large(plugin, 7200)
    plugin.start(session)
    session.path.unlink()
    assert [plugin.hook(event, session, prompt="hi") for event in ("UserPromptSubmit", "Stop")] == [{}, {}]
    assert not plugin.errors()


def test_a_state_folder_that_cannot_be_made(plugin):
    plugin.write(plugin.state, "a file in its place")
    session = large(plugin, 7200)
    assert all("decision" not in plugin.hook(event, session, prompt="hi", source="resume") for event in HOOKS)
    assert "Cache cold" in plugin.prompt(session, "/cachehooks:status")["reason"]
    assert plugin.json("report")["totals"]["calls"] == 2


@pytest.mark.parametrize("options", ["ro", "size=4k,nr_inodes=1"])
def test_a_read_only_or_full_state_folder(plugin, options):
    plugin.state.mkdir()
    mount = f'mount -t tmpfs -o {options} none "{plugin.state}"'
    if (
        not shutil.which("unshare")
        or subprocess.run(["unshare", "-m", "sh", "-c", mount], capture_output=True).returncode
    ):
        pytest.skip("needs a mount namespace")
    plugin.shell = ["unshare", "-m", "sh", "-c", f'{mount} && eval "$0"']
    session = large(plugin, 7200)
    assert all("decision" not in plugin.hook(event, session, prompt="hi", source="resume") for event in HOOKS)
    assert plugin.prompt(session) == {}


def test_damaged_state_files_heal(plugin):
    session = large(plugin, 7200)
    plugin.start(session)
    for path in plugin.state.rglob("*"):
        if path.is_file() and path.suffix != ".lock":
            path.write_bytes(b"\x00{garbage")
    assert "Cache expired" in plugin.prompt(session)["reason"]


def test_a_missing_plugin_folder_does_not_exit_2(plugin):
    plugin.env["CLAUDE_PLUGIN_ROOT"] = str(plugin.root / "gone")
    assert subprocess.run(plugin.argv("UserPromptSubmit"), env=plugin.env, capture_output=True).returncode == 0


def test_the_error_log_is_bounded_and_quotes_nothing(home):
    for _ in range(6000):
        log_error("Stop", ValueError("my secret prompt"))
    assert sum(path.stat().st_size for path in home.state.iterdir()) < 130_000
    assert "ValueError" in home.errors() and "secret" not in home.errors()


@pytest.mark.parametrize("session_id", ["../../../escape", "/tmp/escape", "..", "a\\..\\b", "\ud800\x00"], ids=ascii)
def test_a_session_id_cannot_leave_the_state_folder(plugin, session_id):
    session = large(plugin)
    before = set(plugin.root.rglob("*"))
    plugin.start(session, session_id=session_id)
    made = set(plugin.root.rglob("*")) - before
    assert all(plugin.state in (path, *path.parents) for path in made)
    assert len(list(plugin.state.glob("fingerprints/*/*.json"))) == 1


@posix_only
def test_planted_secrets_reach_no_file_or_export_and_state_is_private(plugin):
    secret = "sk-PLANTED-1234"
    plugin.env |= {"ANTHROPIC_API_KEY": secret, "ENABLE_TOOL_SEARCH": secret}
    server = {"command": "run", "args": [secret], "env": {"K": secret}, "url": f"https://x/{secret}"}
    plugin.write(".mcp.json", {"mcpServers": {"db": server}})
    plugin.write("CLAUDE.md", secret)
    plugin.write(
        plugin.config / "settings.json",
        {"env": {"K": secret}, "permissions": {"deny": [f"Bash(db $(host) -a {secret} drop:*)"]}},
    )
    plugin.commit()
    session = plugin.new_session(3010).prompt(secret)
    for number in (1, 2):
        request = log_request(session, [{"role": "user", "content": f"{secret} {number}"}], system=f"{secret} {number}")
        session.call(300_000, 0, requestRef=request).row("ai-title", aiTitle=secret, gitBranch=secret)
    for tool, arguments in (
        ("Bash", {"command": f"KEY={secret} curl -H '{secret}' https://x/{secret}", "description": secret}),
        ("Grep", {"pattern": secret, "path": secret}),
        ("WebFetch", {"url": f"https://x/{secret}", "prompt": secret}),
        ("Edit", {"file_path": str(plugin.project / "INNER/a.py"), "old_string": secret, "new_string": secret}),
        ("Read", {"file_path": str(plugin.project / "INNER/yarn.lock")}),
        ("Skill", {"skill": "deploy", "args": secret}),
        ("Agent", {"subagent_type": "Explore", "prompt": secret, "description": secret}),
        ("mcp__db__query", {"command": secret, "file_path": secret}),
    ):
        session.call(20_000, tool=tool, arguments=arguments).tool_result(secret * 3000)
    for attachment in (
        {"type": "instructions", "files": [{"path": str(plugin.project / "INNER/CLAUDE.md"), "content": secret}]},
        {"type": "skill_listing", "names": ["deploy"], "content": f"- deploy: {secret}\n- {secret}: x"},
        {"type": "mcp_instructions_delta", "addedNames": ["db"], "addedBlocks": [secret]},
    ):
        session.row("attachment", attachment=attachment)
    plugin.start(session.call(100).save())
    plugin.start(session, "resume")
    assert secret in plugin.file_changed(session)["systemMessage"]
    for event in HOOKS:
        plugin.hook(event, session, prompt=secret, last_assistant_message=secret, custom_instructions=secret)
    plugin.feed("Stop", f"{{{secret}".encode())
    plugin.command("setup", "--yes")
    plugin.command("report", "--html", plugin.root / "page.html")
    outputs = [plugin.command(name, "--json").stdout for name in ("context", "session", "report", "misses")]
    outputs += [plugin.command(*argv).stdout for argv in (["fingerprints", "--json"], ["export", "--label", "ana"])]
    assert "INNER" in outputs[0] and "curl" in outputs[0]
    assert "INNER" not in outputs[-1] + (plugin.root / "page.html").read_text("utf-8")
    stored = [path.read_bytes() for path in [*plugin.state.rglob("*"), plugin.root / "page.html"] if path.is_file()]
    assert not any(b"PLANTED" in data for data in [*stored, *map(str.encode, outputs)])
    assert [p for p in [plugin.state, *plugin.state.rglob("*")] if stat.S_IMODE(p.stat().st_mode) & 0o077] == []


def test_escape_codes_reach_no_terminal(plugin):
    evil = "x\x1b]52;c;evil\x07\x1b[2J\x9b\u202e"
    session = plugin.new_session(3010, model=evil)
    session.folder = f"/home/{evil}"
    session.turn(30_000, tool=f"mcp__{evil}__x").tool_result("x" * 9000).turn(300_000, 0)
    session.row("custom-title", customTitle=evil, gitBranch=evil).save()
    outputs = [plugin.command(*name.split()).stdout for name in ("status", "watch", "report", "misses", "export")]
    outputs += [plugin.command(name, session.path).stdout for name in ("status", "session", "diff", "context")]
    outputs += [plugin.command("export", "--label", evil).stdout, plugin.command("report", "--window").stdout]
    plugin.start(session)
    plugin.env["TERM_PROGRAM"] = "iTerm.app"
    alert = plugin.file_changed(session)
    outputs += [alert["systemMessage"], alert["terminalSequence"][1:-1]]
    assert all(output and output.replace("\n", "").isprintable() for output in outputs)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_twenty_sessions_at_once_with_writers_killed_at_random(plugin):
    sessions = [large(plugin, 3010) for _ in range(20)]

    def life(number):
        session, chance = sessions[number], random.Random(number)
        plugin.start(session)
        for event in ("Stop", "SessionStart", "Stop"):
            stdin = plugin.payload(event, session, source="clear")
            victim = subprocess.Popen(
                plugin.argv(event),
                env=plugin.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
            victim.stdin.write(stdin)
            victim.stdin.close()
            time.sleep(chance.uniform(0, 1.5))
            os.killpg(victim.pid, signal.SIGKILL)
            victim.wait()
        plugin.start(session, "resume")
        with ThreadPoolExecutor(3) as pool:
            return sum(map(bool, pool.map(plugin.file_changed, [session] * 3)))

    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(life, range(20))) == [1] * 20
    logged = plugin.json("fingerprints")["fingerprints"]
    assert sorted(f["source"] for f in logged if f["source"] != "clear") == ["resume"] * 20 + ["startup"] * 20
    for path in [*plugin.state.rglob("*.json"), *plugin.state.glob("sessions/*/facts/start")]:
        assert json.loads(path.read_text())
    until(lambda: len(plugin.timers()) == 20)
    plugin.close()
    until(lambda: not any(session.path.stem.encode() in line for line in command_lines() for session in sessions))
    assert not plugin.errors()


def command_lines():
    return [read_bytes(str(path)) for path in Path("/proc").glob("[0-9]*/cmdline")]
