import json
import os
import re
import shutil
import subprocess
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachehooks.system.json_edit import value_text, with_member
from tests.support.plugin import copy_plugin
from tests.support.sessions import large


def payload(session, **fields):
    return json.dumps({"session_id": session.path.stem, "transcript_path": str(session.path), **fields})


def segment(home, session, **fields):
    home.env["NO_COLOR"] = "1"
    return home.command("statusline", stdin=payload(session, **fields)).stdout.strip()


def test_the_segment(home):
    quota = {"five_hour": {"used_percentage": 23.4}, "seven_day": None}
    assert segment(home, large(home, 600), rate_limits=quota) == (
        "cache warm 50 min | $2.01 at stake | read 30k, wrote 270k | 5h 23%"
    )
    assert segment(home, large(home, 7200)).startswith("cache cold")
    assert segment(home, large(home).compact().save()).startswith("cache unknown")
    assert segment(home, home.new_session()) == ""


def test_the_clients_own_figures_come_first(home):
    reported = {"warm": True, "caching_observed": True, "expires_at": time.time() + 125}
    assert segment(home, large(home, 7200), prompt_cache=reported).startswith("cache warm 2 min")
    assert segment(home, large(home), prompt_cache={**reported, "expires_at": 1}).startswith("cache cold")


@pytest.mark.parametrize(
    "original",
    [
        None,
        b"",
        b"{}",
        b'\xef\xbb\xbf{\r\n\t"model" : "opus",\r\n\t"z": "\xc3\xa9"\r\n}\r\n',
        b'{"statusLine": {"type":"command", "command": "echo \\"it\'s\\"", "padding": 2}, "a": [1.0]}',
    ],
)
def test_undo_restores_every_byte(home, original):
    path = home.config / "settings.json"
    if original is not None:
        path.write_bytes(original)
    for _ in range(2):
        home.command("setup", "--yes")
    installed, before = json.loads(path.read_bytes()), json.loads(original or "{}")
    assert installed["statusLine"]["refreshInterval"] == 5
    assert {**installed, "statusLine": 0} == {**before, "statusLine": 0}
    home.command("setup", "--undo")
    assert (path.read_bytes() if path.exists() else None) == original


def test_undo_keeps_later_edits_and_broken_settings_are_left_alone(home):
    path = home.config / "settings.json"
    home.command("setup", "--yes")
    home.write(path, {**json.loads(path.read_text()), "model": "opus"})
    home.command("setup", "--undo")
    assert json.loads(path.read_text()) == {"model": "opus"}
    home.write(path, "{oops")
    assert "not valid JSON" in home.command("setup", "--yes", check=False).stderr
    assert path.read_text() == "{oops"


@pytest.mark.parametrize("shell", ["dash", "bash", "pwsh"])
def test_the_installed_line_follows_an_update_and_outlives_the_plugin(plugin, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    session, settings = large(plugin), plugin.config / "settings.json"
    plugin.write(settings, {"statusLine": {"type": "command", "command": 'echo "it\'s mine"'}})
    roots = [copy_plugin(plugin.root / name) for name in ("v1", "v 2")]
    plugin.env |= {"CLAUDE_PLUGIN_ROOT": str(roots[0]), "NO_COLOR": "1"}
    plugin.prompt(session, "/cachehooks:setup")

    def line():
        argv = [shutil.which(shell), "-c", json.loads(settings.read_text())["statusLine"]["command"]]
        return subprocess.run(argv, env=plugin.env, input=payload(session), capture_output=True, text=True).stdout

    assert line().startswith("it's mine | cache warm")
    plugin.env |= {"CLAUDE_PLUGIN_ROOT": str(roots[1]), "CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
    plugin.start(session)
    shutil.rmtree(roots[0])
    assert line().startswith("it's mine | cache warm")
    shutil.rmtree(roots[1])
    assert line() == "it's mine\n"


@pytest.mark.skipif(os.name == "nt", reason="POSIX links")
def test_a_linked_settings_file_stays_a_link(home):
    real = home.write("dotfiles/settings.json", "{}")
    (home.config / "settings.json").symlink_to(real)
    home.command("setup", "--yes")
    assert "statusLine" in real.read_text()


json_values = st.recursive(
    st.none() | st.integers() | st.text('a"{},:\\', max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["key", "b"]), inner),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from(["key", "a", '}"']), json_values), st.sampled_from([None, 2, "\t"]))
def test_editing_a_member_and_putting_it_back(document, indent):
    text = json.dumps(document, indent=indent)
    edited = with_member(text, "key", "[1]")
    assert json.loads(edited) == {**document, "key": [1]}
    assert with_member(edited, "key", value_text(text, "key")) == text
    assert json.loads(with_member(text, "key", None)) == {k: v for k, v in document.items() if k != "key"}


def shown_line(home, session):
    command = json.loads((home.config / "settings.json").read_text())["statusLine"]["command"]
    options = {"input": payload(session), "capture_output": True, "text": True, "timeout": 20}
    return subprocess.run([shutil.which("sh"), "-c", command], env={**home.env, "NO_COLOR": "1"}, **options).stdout


def use_config(home, folder):
    home.config, home.state, home.env["CLAUDE_CONFIG_DIR"] = folder, folder / "cachehooks", str(folder)


def edit_command(home, edit):
    settings = json.loads((home.config / "settings.json").read_text())
    settings["statusLine"]["command"] = edit(settings["statusLine"]["command"])
    home.write(home.config / "settings.json", settings)


def link(home):
    (home.root / "link").symlink_to(home.config)
    use_config(home, home.root / "link")


def behind_a_script(home):
    edit_command(home, lambda command: f"sh {home.write('line.sh', command)}")


MINE = {"type": "command", "command": "echo mine"}
MISHAPS = {
    "moved": lambda home: use_config(home, home.config.rename(home.root / "it's $new")),
    "copied": lambda home: use_config(home, shutil.copytree(home.config, home.root / "copy")),
    "linked": link,
    "edited": lambda home: edit_command(home, lambda command: f"LANG=C; {command}"),
    "shortened": lambda home: edit_command(home, lambda _: "sh $CLAUDE_CONFIG_DIR/cachehooks/statusline/run.sh"),
}


@pytest.mark.skipif(os.name == "nt", reason="POSIX links")
@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_second_setup_keeps_the_users_line(home, mishap):
    home.write(home.config / "settings.json", {"statusLine": MINE})
    home.command("setup", "--yes")
    MISHAPS[mishap](home)
    for _ in range(2):
        home.command("setup", "--yes")
    assert re.fullmatch(r"mine \| cache warm[^|]*(\|[^|]*){2}", shown_line(home, large(home)))
    home.command("setup", "--undo")
    assert json.loads((home.config / "settings.json").read_text()) == {"statusLine": MINE}


@pytest.mark.skipif(os.name == "nt", reason="a shell script")
def test_a_script_that_calls_the_launcher_loses_nothing_and_does_not_loop(home):
    home.write(home.config / "settings.json", {"statusLine": MINE})
    home.command("setup", "--yes")
    behind_a_script(home)
    home.command("setup", "--yes")
    line = shown_line(home, large(home))
    assert line.startswith("mine | cache warm") and line.count("cache warm") == 1


@pytest.mark.parametrize("old_folder_is_left", [True, False])
def test_a_launcher_that_calls_itself_is_mended_at_the_next_start(plugin, old_folder_is_left):
    plugin.write(plugin.config / "settings.json", {"statusLine": MINE})
    plugin.command("setup", "--yes")
    ours = json.loads((plugin.config / "settings.json").read_text())["statusLine"]
    if old_folder_is_left:
        old = shutil.copytree(plugin.config, plugin.root / "old")
        ours["command"] = ours["command"].replace(plugin.config.as_posix(), old.as_posix())
    plugin.write(plugin.state / "statusline/before.json", {"format": 1, "value": json.dumps(ours), "had_file": True})
    plugin.write(plugin.state / "statusline/run.sh", "exit 1")
    plugin.start(session := large(plugin))
    assert shown_line(plugin, session).startswith("mine | cache warm" if old_folder_is_left else "cache warm")
