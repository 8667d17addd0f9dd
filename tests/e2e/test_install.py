import json
import os
import re
import shutil

import pytest

from tests.e2e.harness.mock_api import Reply
from tests.e2e.harness.sandbox import NEW, OLD
from tests.support.plugin import copy_plugin, until


@pytest.mark.parametrize("version", [NEW, OLD])
def test_first_start_installs_and_the_same_session_is_served(bare_sandbox, plugin_source, version):
    box = bare_sandbox(version).install(plugin_source)
    terminal = box.open()
    terminal.until(lambda: list(box.state.glob("fingerprints/*/*.json")), "the fingerprint", timeout=120)
    assert [start["source"] for start in box.json("fingerprints")["fingerprints"]] == ["startup"]
    box.grow(terminal)
    terminal.expect("Cache warm until")
    box.age(245)
    terminal.expect("Cache expires in")


def test_without_a_network_one_line_says_so_and_the_session_goes_on(bare_sandbox, plugin_source):
    box = bare_sandbox().install(plugin_source)
    del box.env["PIP_FIND_LINKS"]
    terminal = box.open()
    terminal.until(lambda: list(box.state.glob("sessions/*/memos/install-failed")), "the failure", timeout=120)
    box.grow(terminal)
    assert terminal.text.count("cachehooks is off: pip could not install") == 1
    assert len(box.api.requests) == 2


@pytest.mark.parametrize("version", [NEW, OLD])
def test_without_python_one_line_says_so_and_the_session_goes_on(bare_sandbox, plugin_source, version):
    if any(map(os.path.exists, ("/opt/homebrew/bin/python3", "/usr/local/bin/python3"))):
        pytest.skip("the launcher finds this machine's Python off the PATH")
    box = bare_sandbox(version).install(plugin_source)
    for name in ("python3", "python", "py"):
        box.write(box.root / "bin" / name, "#!/bin/sh\nexit 49\n").chmod(0o755)
    box.env["PATH"] = f"{box.root}/bin:{box.env['PATH']}"
    terminal = box.open()
    box.grow(terminal)
    assert terminal.text.count("cachehooks is off: it needs Python 3.9") == 1
    assert len(box.api.requests) == 2


def test_the_client_validates_the_plugin(new_box, plugin_source):
    for manifest in ("plugin.json", "marketplace.json"):
        assert "Validation passed" in new_box.claude("plugin", "validate", plugin_source / ".claude-plugin" / manifest)


def test_the_client_runs_the_hooks_under_powershell(bare_sandbox, plugin_data, tmp_path):
    if not (pwsh := shutil.which("pwsh")):
        pytest.skip("pwsh is not installed")
    manifest = copy_plugin(tmp_path / "source") / "hooks/hooks.json"
    manifest.write_text(manifest.read_text().replace('"type": "command"', '"type": "command", "shell": "powershell"'))
    box = bare_sandbox().install(tmp_path / "source", plugin_data)
    box.env["PATH"] += f":{os.path.dirname(pwsh)}"
    terminal = box.open()
    box.grow(terminal)
    terminal.expect("Cache warm until")


def without_ids(requests):
    text = json.dumps([{key: value for key, value in body.items() if key != "metadata"} for body in requests])
    return re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}|toolu_\w+", "ID", text)


@pytest.mark.parametrize("version", [NEW, OLD])
def test_requests_are_the_same_with_and_without_the_plugin(bare_sandbox, plugin_source, plugin_data, version):
    sent = []
    for with_plugin in (True, False):
        box = bare_sandbox(version)
        if with_plugin:
            box.install(plugin_source, plugin_data)
        terminal = box.open()
        box.script_reads(1)
        box.api.script.extend([Reply("one done"), Reply("two done"), Reply("three done")])
        for prompt, reply in (("hello", "one done"), ("more BALLAST300000", "two done")):
            terminal.submit(prompt)
            terminal.expect(reply)
        if with_plugin:
            terminal.expect("Cache warm until")
            terminal.submit("/cachehooks:status")
            terminal.expect("a rewrite costs")
            terminal.press("\x15")
        terminal.submit("again")
        terminal.expect("three done")
        terminal.exit()
        box.ask("resumed", "--continue")
        sent.append(without_ids(box.api.requests))
        assert len(box.api.requests) == 5 and not box.errors()
        until(lambda: not box.timers())  # noqa: B023
        shutil.rmtree(box.root)
    assert sent[0] == sent[1]


def test_the_status_line_survives_an_update_and_the_users_own_an_uninstall(bare_sandbox, plugin_data, tmp_path):
    source = copy_plugin(tmp_path / "source")
    box = bare_sandbox().install(source, plugin_data)
    box.client_settings(statusLine={"type": "command", "command": "echo my own line"})
    box.ask("/cachehooks:setup")
    manifest = source / ".claude-plugin/plugin.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "version": "9.9.9"}))
    box.claude("plugin", "marketplace", "update", "cachehooks")
    assert "9.9.9" in box.claude("plugin", "update", "cachehooks@cachehooks")
    terminal = box.open()
    box.turn(terminal, "hello")
    terminal.expect(r"my own line \| cache warm")
    terminal.exit()
    box.claude("plugin", "uninstall", "cachehooks@cachehooks")
    terminal = box.open("--continue")
    terminal.expect("my own line")
    assert "cache warm" not in terminal.text
