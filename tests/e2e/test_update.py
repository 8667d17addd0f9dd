"""The last release is installed and in use, and is then updated under an open session."""

import json

import pytest

from cachehooks import __version__
from tests.e2e.harness.releases import OWN_LINE, install_release, update
from tests.e2e.harness.sandbox import NEW, OLD
from tests.support.plugin import until
from tests.support.release import USERS_FILES, VERSION

SETTINGS = "# mine\n[guard]\nmin_usd = 0.1\n[warn]\nmin_usd = 0.1\n"
LINE = r"my own line \| cache warm"


def users_files(box):
    return {path: path.read_bytes() for pattern in USERS_FILES for path in box.state.glob(pattern)}


def running_version(terminal):
    terminal.submit("/cachehooks:doctor --no-notify")
    return terminal.expect(r"; cachehooks (\d\S+)")[1]


def use_the_release(box):
    box.settings(SETTINGS)
    terminal = box.open()
    box.script_reads(8)
    box.turn(terminal, "read them all")
    if box.version == NEW:
        terminal.submit("/cachehooks:trim")
        terminal.expect("Trimmed")
    box.turn(terminal, "more BALLAST150000")
    terminal.expect(LINE)
    terminal.until(lambda: box.is_idle(terminal), "the end of its hooks")
    return terminal


def check_pings(box, terminal):
    """The second ping needs a timer that knows of the first."""
    count = len(box.api.requests)
    terminal.submit("/cachehooks:keep 2h")
    terminal.expect("Keeping the cache warm")
    box.settings(SETTINGS + "lead_5m_seconds = 296\n")
    terminal.until(lambda: len(list(box.state.glob("receipts/*/*"))) >= 3, "the receipts of two pings")
    box.settings(SETTINGS)
    terminal.submit("/cachehooks:keep off")
    terminal.expect("Keep-warm is off for this session")
    assert all(usage["cache_read_input_tokens"] > 150_000 for usage in box.api.usages[count:])
    box.turn(terminal, "after the pings")


def check_the_hold(box, terminal):
    """On the newest client the answer is a trim, which starts the session again with its own code."""
    count = len(box.api.requests)
    terminal.press("\x15")
    terminal.submit("a late prompt")
    if box.version == NEW:
        terminal.expect("What should happen to this prompt.*2. Trim")
        terminal.pump(1)
        terminal.press("2")
        terminal.expect("Enter sends your prompt")
    else:
        terminal.expect("Cache expired")
        terminal.press("\x1b[A")
    assert len(box.api.requests) == count
    terminal.pump(1)
    terminal.press("\r")
    terminal.expect(f"mock reply {count}")
    assert "a late prompt" in json.dumps(box.api.requests[-1]["messages"][-2:])


@pytest.mark.parametrize(("route", "version"), [("repository", NEW), ("folder", NEW), ("repository", OLD)])
def test_an_update_under_an_open_session(bare_sandbox, plugin_data, route, version):
    box = bare_sandbox(version)
    install_release(box, route, plugin_data)
    old = use_the_release(box)
    (transcript,) = [path for path in box.transcripts if "BALLAST" in path.read_text()]
    before = users_files(box)

    update(box)
    box.turn(old, "right after the update")
    new = box.open()
    new.until(lambda: len(list(box.state.glob("fingerprints/*"))) == 3, "the new session's fingerprint", timeout=120)
    box.grow(new)
    new.expect(f"Cache warm until.*{LINE}")
    assert running_version(new) == __version__
    assert running_version(old) == (VERSION if route == "repository" else __version__)

    box.script_reads(12, lines=390)
    box.turn(old, "read more")
    if version == NEW:
        check_pings(box, old)
    old.expect(LINE)
    alerts = {terminal: len(terminal.notifications) for terminal in (old, new)}
    box.age(245)
    old.until(lambda: len(old.notifications) == alerts[old] + 1, "the old session's alert")
    new.expect("Cache expires in")
    box.age(3600)
    check_the_hold(box, old)
    assert (box.state / "statusline/code").read_text().split()[-1] == __version__
    assert len(box.timers()) == 2

    old.exit()
    new.exit()
    until(lambda: not box.timers())
    resumed = box.open("--resume", transcript.stem)
    box.turn(resumed, "resumed")
    resumed.expect(LINE)
    if version == NEW:
        assert box.json("diff", transcript.stem)["verdict"] == "stable"
        assert {row["action"] for row in box.json("report")["actions"]} == {"trim", "ping"}
    assert before.items() <= users_files(box).items()
    resumed.submit("/cachehooks:setup --undo")
    resumed.expect("back as it was")
    assert json.loads((box.config / "settings.json").read_text())["statusLine"] == OWN_LINE
