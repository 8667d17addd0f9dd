"""What the last release stored opens whole, and what it printed still holds. See e2e/release_fixture.py."""

import csv
import io
import json
import re
import subprocess

import msgspec
import pytest
import tomli

from cachehooks.settings.load import load
from cachehooks.state.receipts import RECEIPTS
from tests.support.plugin import require
from tests.support.release import FIXTURE, FIXTURE_ROOT, USERS_FILES
from tests.support.sessions import large

STABLE_FIELDS = {  # by that release's manual
    "report": ("totals", "calls input_tokens cache_write_tokens cache_read_tokens output_tokens cost_usd"),
    "misses": ("misses", "message_id session_id at cause lost_tokens extra_usd"),
    "diff": ("changes", "layer name breaks_cache"),
    "whatif": ("policies", "name saved_usd"),
}


def moved(path, home):
    return path.read_text("utf-8").replace(FIXTURE_ROOT, home.root.as_posix())


def answer(name, home):
    return moved(FIXTURE / "answers" / name, home)


@pytest.fixture
def user(plugin):
    for path in filter(lambda path: path.is_file(), FIXTURE.glob("config/**/*")):
        plugin.write(plugin.root / path.relative_to(FIXTURE), "").write_bytes(moved(path, plugin).encode())
    return plugin


def holds(new, old):
    """Everything in `old` is in `new`, which may have gained fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == pytest.approx(old) if isinstance(old, float) else new == old


def test_every_setting_keeps_its_value(user):
    loaded = load()
    assert loaded.problems == []

    def as_table(value):
        value = value._asdict() if hasattr(value, "_asdict") else value
        return {key: as_table(item) for key, item in value.items()} if isinstance(value, dict) else value

    assert holds(as_table(loaded.settings), tomli.loads((user.state / "config.toml").read_text()))


def test_fingerprints_open_whole(user):
    before = json.loads(answer("fingerprints.json", user))
    assert len(before["fingerprints"]) == 5 and holds(user.json("fingerprints"), before)


def test_receipts_open_whole_and_are_reported(user):
    paths = sorted(user.state.glob("receipts/*/*"))
    receipts = msgspec.to_builtins(RECEIPTS.of(paths[0].parent.name))
    assert len(receipts) == 3 and holds(receipts, [json.loads(path.read_text()) for path in paths])
    before, now = json.loads(answer("report.json", user))["actions"], user.json("report")["actions"]
    assert holds(now, [{key: row[key] for key in ("action", "count", "spent_usd")} for row in before])


@pytest.mark.parametrize("command", STABLE_FIELDS)
def test_the_stable_json_fields(user, command):
    key, fields = STABLE_FIELDS[command]
    before, now = json.loads(answer(f"{command}.json", user))[key], user.json(command)[key]
    before, now = ([rows] if command == "report" else rows for rows in (before, now))
    if command == "whatif":  # policies may be added, and savings follow the replay
        assert {row["name"] for row in before} <= {row["name"] for row in now if "saved_usd" in row}
    else:
        assert holds(now, [{field: row[field] for field in fields.split()} for row in before])


def test_exports_keep_their_columns_in_order_and_their_values(user):
    before, now = (
        list(csv.reader(io.StringIO(text))) for text in (answer("export.csv", user), user.command("export").stdout)
    )
    assert [row[: len(before[0])] for row in now] == before
    earlier = user.write("calls.jsonl", answer("export.jsonl", user))
    before = list(map(json.loads, earlier.read_text().splitlines()))
    user.command("export", "-o", earlier)
    assert holds(list(map(json.loads, earlier.read_text().splitlines())), before)


def test_a_start_changes_none_of_the_users_files(user):
    before = {path: path.read_bytes() for pattern in USERS_FILES for path in user.state.glob(pattern)}
    user.start(large(user))
    assert {path: path.read_bytes() for path in before} == before and not user.errors()


def test_the_saved_status_line_comes_back(user):
    before = json.loads((user.config / "settings.json").read_text("utf-8"))
    user.start(large(user))
    assert "already set up" in user.command("setup", "--yes").stdout
    user.command("setup", "--undo")
    own = {"type": "command", "command": "echo my own line"}
    assert json.loads((user.config / "settings.json").read_text("utf-8")) == {**before, "statusLine": own}


def test_the_status_line_follows_the_update_and_never_goes_back(user):
    command = json.loads((user.config / "settings.json").read_text("utf-8"))["statusLine"]["command"]
    argv, session = [require("sh"), "-c", command], large(user)

    def line():
        return subprocess.check_output(argv, env=user.env, input=user.payload("Status", session)).decode()

    assert line() == "my own line\n"
    user.start(session)
    assert re.match(r"my own line \| .*cache warm", line())
    pointer = user.state / "statusline/code"
    python, _, libraries, _ = pointer.read_text("utf-8").splitlines()
    later = user.write("later.py", "print('a later version', end='')")
    pointer.write_bytes(f"{python}\n{later.as_posix()}\n{libraries}\n99.0.0\n".encode())
    user.start(session)
    assert line() == "my own line | a later version\n"
    later.unlink()
    user.start(session)
    assert "cache warm" in line()
