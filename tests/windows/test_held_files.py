"""Windows refuses to remove or replace a file that is open. These run everywhere, and can fail only there."""

import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import pytest

from cachehooks.state import logs, retention
from cachehooks.state.notes import Note
from cachehooks.statusline import install
from cachehooks.system import files
from tests.support.plugin import PYTHON, Plugin, until
from tests.support.sessions import large

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks an open file")
SCANNER_SECONDS = 0.3


@contextmanager
def held_briefly(handle):
    release = threading.Timer(SCANNER_SECONDS, handle.close)
    release.start()
    yield
    release.join()


def open_exclusively(path):
    import _winapi
    import msvcrt

    handle = _winapi.CreateFile(str(path), _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    return open(msvcrt.open_osfhandle(handle, os.O_RDONLY), "rb")


@pytest.fixture
def note(tmp_path):
    note = Note(str(tmp_path), "note", "text", "")
    note.write("first")
    return note


def test_a_note_is_replaced_and_taken_while_a_reader_holds_it(note):
    with held_briefly(open(note.path, "rb")):
        note.write("second")
    with held_briefly(open(note.path, "rb")):
        assert note.take() == "second"
    assert not note.is_set()


@windows_only
def test_a_note_that_cannot_be_opened_for_a_moment_does_not_read_as_blank(note):
    with held_briefly(open_exclusively(note.path)):
        assert note.read() == "first"
    with held_briefly(open_exclusively(note.path)):
        assert b"first" in files.read_bounded(note.path, 100)


def test_readers_writers_and_removers_at_once(note, tmp_path):
    passing = Note(str(tmp_path), "passing", "text", "")

    def write():
        for number in range(200):
            note.write(str(number))
            passing.write("here")
            passing.drop()

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        until(lambda: passing.take() not in ("here", "") or not note.read() or writer.done(), 120, pause=0.001)
        assert writer.done() and writer.result() is None
    assert (note.read(), list(tmp_path.glob("*.tmp"))) == ("199", [])


def test_a_prompt_is_answered_while_every_state_file_is_held_for_good(plugin):
    plugin.start(session := large(plugin, 7200))
    until(plugin.timers)
    session.turn(10).save()
    session.age(7200)
    with ExitStack() as handles:
        for path in plugin.state.rglob("*"):
            with suppress(OSError):  # a folder, or one that the timer is replacing
                handles.enter_context(path.open("rb"))
        assert "Cache expired" in plugin.prompt(session)["reason"]
        assert "decision" not in plugin.prompt(session)
        assert plugin.json("report")["totals"]["calls"] == 3


def test_the_timer_outlives_a_file_that_is_held_for_long(plugin):
    plugin.start(session := large(plugin))
    timers = until(plugin.timers)
    with plugin.write(plugin.tick(session), "old").open("rb"):
        session.age(3010)
        until(lambda: list(plugin.state.glob("sessions/*/memos/rung-*")))
        time.sleep(files.PATIENT_SECONDS + 1)
    assert plugin.timers() == timers


def test_a_held_index_is_not_trusted_once_the_transcript_has_grown(home):
    session = large(home)
    assert home.json("report")["totals"]["calls"] == 2
    with next(home.state.glob("index/*")).open("rb"):
        session.turn(10).save()
        assert home.json("report")["totals"]["calls"] == 3
    assert not list(home.state.rglob("*.tmp"))


def test_a_held_log_is_rotated_once_it_is_free(home):
    path = home.write(home.state / "errors.log", "0 old\n" * logs.ROTATE_AT_BYTES)
    with path.open("rb"):
        logs.log("errors", "while held")
    logs.log("errors", "afterwards")
    assert [line for _, line in logs.read_log("errors")[-2:]] == ["while held", "afterwards"]
    assert files.stamp(str(path))[0] < 100


def test_the_sweep_goes_on_past_a_held_file(home):
    paths = [home.write(home.state / "index" / name, "old") for name in "abc"]
    for age, path in enumerate(paths):
        os.utime(path, (100_000 - age, 100_000 - age))
    with paths[0].open("rb"):
        retention.main()
    assert not any(path.exists() for path in paths[1:])


def test_settings_are_edited_while_the_client_reads_them(home):
    path = home.write(home.config / "settings.json", '{"model": "opus"}')
    with held_briefly(path.open("rb")):
        install.install()
    with held_briefly(path.open("rb")):
        install.undo()
    assert path.read_text() == '{"model": "opus"}'


@windows_only
def test_settings_that_cannot_be_replaced_are_named_and_left_whole(home):
    path = home.write(home.config / "settings.json", "{}")
    with path.open("rb"):
        done = home.command("setup", "--yes", check=False)
    assert done.returncode == 1 and f"{path}: " in done.stderr
    assert (path.read_text(), list(home.config.glob("*.tmp"))) == ("{}", [])


def test_damaged_libraries_are_mended_while_a_timer_has_one_loaded(tmp_path, plugin_data):
    plugin = Plugin(tmp_path, shutil.copytree(plugin_data, tmp_path / "data"))
    (folder,) = tmp_path.glob("data/libraries-*")
    load = "import sys; sys.path.append(sys.argv[1]); import orjson; print(flush=True); sys.stdin.read()"
    with subprocess.Popen(
        [PYTHON, "-I", "-S", "-c", load, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as user:
        user.stdout.readline()
        shutil.rmtree(folder / "msgspec")
        session = large(plugin, 7200)
        until(lambda: "decision" in plugin.prompt(session), timeout=180, pause=1)
    plugin.close()
