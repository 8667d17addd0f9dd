"""Every command, with its output piped and with letters in every name that Windows' code page lacks."""

import csv
import json
import os

import pytest

from cachehooks.cli.group import COMMANDS
from tests.support.plugin import Home
from tests.support.sessions import with_results

NAME = "Zoë Łuk 李"
NAMES_THE_PROJECT = ("status", "watch", "report", "export")
ARGUMENTS = {"setup": ["--yes"], "apply": ["--yes"], "doctor": ["--no-notify"], "completion": ["bash"]}


@pytest.fixture
def user(tmp_path):
    """With no CLAUDE_CONFIG_DIR, as most have it."""
    home = Home(tmp_path / NAME)
    del home.env["CLAUDE_CONFIG_DIR"]
    if os.name == "nt":
        del home.env["HOME"]
    home.config = home.root / "home/.claude"
    home.state = home.config / "cachehooks"
    home.session = home.new_session(7300)
    home.session.folder = rf"C:\Users\me\{NAME}"
    with_results(home, 40, session=home.session).wait(7200).turn(430_000, 0).save()
    return home


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_answers(user, command):
    stdin = json.dumps({"session_id": user.session.path.stem, "transcript_path": str(user.session.path)})
    done = user.command(command, *ARGUMENTS.get(command, []), stdin=stdin)
    assert done.stdout.strip() and "\ufffd" not in done.stdout and not user.errors()
    assert command not in NAMES_THE_PROJECT or NAME in done.stdout


def test_files_are_written_as_utf_8_with_no_doubled_line_ends(user):
    user.command("export", "-o", f"{NAME}.csv")
    user.command("report", "--html", f"{NAME}.html")
    with (user.project / f"{NAME}.csv").open(encoding="utf-8", newline="") as file:
        assert [NAME in row for row in csv.reader(file)] == [False] + [True] * 42
    page = (user.project / f"{NAME}.html").read_text("utf-8")
    assert NAME in page or json.dumps(NAME)[1:-1] in page


def test_a_transcript_counts_once_however_its_path_is_spelt(user):
    path = str(user.session.path)
    spellings = [path, path.replace(os.sep, "/"), os.path.relpath(path, user.project), user.session.path.parent]
    spellings += [path.upper()] if os.name == "nt" else []
    for paths in (*([spelling] for spelling in spellings), spellings):
        assert user.json("report", *paths)["totals"]["calls"] == 42


def test_settings_as_notepad_saves_them(user):
    user.state.mkdir()
    (user.state / "config.toml").write_bytes(f"\ufeff# {NAME}\r\nprice_multiplier = 0.5\r\n".encode())
    halved = user.json("report")["totals"]["cost_usd"]
    (user.state / "config.toml").unlink()
    assert user.json("report")["totals"]["cost_usd"] == pytest.approx(2 * halved, abs=0.01)


@pytest.mark.parametrize("command", ["setup", "apply"])
def test_an_edit_keeps_windows_line_ends_and_is_undone_to_the_byte(user, command):
    user.state.mkdir()
    originals = {
        user.config / "settings.json": f'\ufeff{{\r\n  "language": "{NAME}"\r\n}}\r\n'.encode(),
        user.state / "config.toml": f"\ufeff# {NAME}\r\n[warn]\r\nmin_usd = 0.4\r\n".encode(),
    }
    for path, content in originals.items():
        path.write_bytes(content)
    user.command(command, "--yes")
    edited = {path: path.read_bytes() for path in originals}
    assert edited != originals
    assert all(NAME.encode() in text and text.count(b"\n") == text.count(b"\r\n") for text in edited.values())
    user.command(command, "--undo", "--yes")
    assert {path: path.read_bytes() for path in originals} == originals
