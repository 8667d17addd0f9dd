import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from cachehooks.live import notify
from cachehooks.live.notify import deliver, desktop_command, terminal_sequence
from tests.support.plugin import until
from tests.support.sessions import large

QUIET_SECONDS = 2.5


def started(plugin, idle, **options):
    session = large(plugin, idle, **options)
    plugin.start(session)
    return session


def test_the_timer_rings_once_and_the_alert_shows_once(plugin):
    plugin.env["TERM_PROGRAM"] = "iTerm.app"
    session = started(plugin, 2998)
    until(plugin.tick(session).exists)
    rung = plugin.tick(session).read_bytes()
    assert plugin.hook("FileChanged", session, file_path="/some/other/file") == {}
    alert = plugin.file_changed(session)
    assert "Cache expires in 10 min" in alert["systemMessage"]
    assert alert["terminalSequence"].startswith("\x1b]9;cachehooks: app")
    assert plugin.file_changed(session) == {}
    time.sleep(QUIET_SECONDS)
    assert plugin.tick(session).read_bytes() == rung


@pytest.mark.parametrize("event", ["UserPromptSubmit", "PreCompact", "SessionEnd", "a new call"])
def test_activity_calls_the_alert_off(plugin, event):
    session, witness = started(plugin, 0), started(plugin, 0)
    until(lambda: len(plugin.timers()) == 2)
    if event == "a new call":
        session.age(3010).wait(3010).turn(10).save()
    else:
        plugin.hook(event, session, prompt="hi")
        until(lambda: event != "SessionEnd" or len(plugin.timers()) == 1)  # or its last look could ring
        session.age(3010)
    until(plugin.tick(witness.age(3010)).exists)
    time.sleep(QUIET_SECONDS)
    assert not plugin.tick(session).exists()
    assert len(plugin.timers()) == (1 if event == "SessionEnd" else 2)


def test_after_a_sleep_the_countdown_is_fresh_or_absent(plugin):
    session = started(plugin, 0)
    assert plugin.file_changed(session.age(3700)) == {}
    assert "expires in 2 min" in plugin.file_changed(session.age(-220))["systemMessage"]


def test_two_ignored_alerts_on_the_short_tier_silence_it(plugin):
    session = started(plugin, 0, ttl="5m")
    for count in (1, 2):
        session.age(245)
        until(lambda: len(list(plugin.state.glob("sessions/*/memos/rung-*"))) == count)  # noqa: B023
        session.age(100)
        until(lambda: len(list(plugin.state.glob("sessions/*/facts/ignored-*"))) == count)  # noqa: B023
        session.wait(345).turn(10).save()
    assert plugin.file_changed(session.age(245)) == {}


def test_the_clients_own_compaction_is_mentioned_only_when_it_is_on(plugin):
    assert "by itself" in plugin.file_changed(started(plugin, 3010))["systemMessage"]
    plugin.write(plugin.config / "settings.json", {"idleCompaction": False})
    assert "/compact shrinks it" in plugin.file_changed(started(plugin, 3010))["systemMessage"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_one_small_timer_comes_back_if_killed_and_goes_with_the_client(plugin):
    plugin.settings("[warn]\nmin_usd = 0.4")
    session = started(plugin, 0)
    (first,) = until(plugin.timers)
    plugin.stop(session.turn(10))
    assert plugin.timers() == [first]
    os.kill(int(first.split(":")[0]), signal.SIGKILL)
    until(lambda: not plugin.timers())
    plugin.stop(session.turn(10))
    (second,) = until(plugin.timers)
    session.tool_result("x" * 2_600_000).call(5).age(3010)
    until(plugin.tick(session).exists)
    status = Path(f"/proc/{second.split(':')[0]}/status").read_text()
    assert int(status.split("VmHWM:")[1].split()[0]) < 25_000
    plugin.close()
    until(lambda: not plugin.timers())


@pytest.mark.parametrize("code", [9, 99, 777])
def test_each_terminal_gets_one_clean_sequence(code):
    sequence = terminal_sequence(code, "a\x07\x1b]52;c;x\x9c", "b\n")
    assert sequence.startswith(f"\x1b]{code};") and sequence[1:-1].isprintable() and sequence.endswith("\x07")


@pytest.mark.parametrize(
    ("env", "preferred", "taken_by", "route"),
    [
        ({"TERM": "xterm-kitty"}, "", "", "OSC 99"),
        ({"TERM": "xterm-ghostty"}, "", "no-channel", "OSC 777"),
        ({"TERM": "xterm-kitty"}, "", "kitty", "own channel"),
        ({"TERM_PROGRAM": "Apple_Terminal"}, "", "", "desktop"),
        ({"TERM_PROGRAM": "vscode", "LC_TERMINAL": "iTerm2"}, "", "no-channel", "desktop"),
        ({"TERM": "alacritty"}, "", "", "desktop"),
        ({"TERM": "alacritty"}, "iterm2", "", "OSC 9"),
        ({"TERM": "xterm-kitty", "TMUX": "1"}, "kitty", "kitty", "desktop"),
        ({"TERM": "alacritty", "SSH_CONNECTION": "1"}, "", "", "bell"),
        ({"TERM": "xterm-kitty"}, "terminal_bell", "", "bell"),
        ({"TERM": "xterm-kitty"}, "notifications_disabled", "", "nowhere"),
    ],
)
def test_an_alert_takes_a_route_that_reaches_the_user(monkeypatch, env, preferred, taken_by, route):
    monkeypatch.setattr(os, "environ", env)
    for has_notifier in (True, False):
        monkeypatch.setattr(notify, "notify_desktop", lambda *text, works=has_notifier: works)
        delivery = deliver("app", "text", preferred, taken_by)
        assert ("bell" if route == "desktop" and not has_notifier else route) in delivery.route
        assert (delivery.sequence == "\x07") == ("bell" in delivery.route)


def test_desktop_text_is_passed_as_data():
    body = '" & do shell script "<b>'
    assert desktop_command("t", body, "darwin")[-1] == body and body not in desktop_command("t", body, "darwin")[2]
    assert body not in " ".join(desktop_command("t", body, "win32"))
    assert "<b>" not in desktop_command("t", body, "linux")[-1]


def test_a_turn_stuck_on_the_second_of_two_tools_is_alerted_and_one_awaiting_its_reply_is_not(plugin):
    session = large(plugin, 3010).turn(10, tool="Read")
    session.rows[-1]["message"]["content"] *= 2
    plugin.start(session.tool_result().tool_result().save())
    assert plugin.file_changed(session) == {}
    del session.rows[-1]
    assert "waiting on a tool or on your approval" in plugin.file_changed(session.age(0))["systemMessage"]


def test_a_start_that_runs_after_the_client_has_gone_leaves_no_timer(plugin):
    plugin.close()
    plugin.start(large(plugin))
    until(lambda: any("process" in path.read_text() for path in plugin.state.glob("sessions/*/memos/timer")))
    until(lambda: not plugin.timers())


def test_a_recap_written_after_the_user_left_does_not_silence_the_alert(plugin):
    session = large(plugin, 3010).wait(180).row("system", subtype="away_summary").save()
    plugin.start(session)
    assert "Cache expires in 10 min" in plugin.file_changed(session)["systemMessage"]


def test_a_second_client_that_closes_leaves_the_session_to_the_first(plugin):
    session, first = started(plugin, 0), plugin.env["CLAUDE_PID"]
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as second:
        plugin.env["CLAUDE_PID"] = str(second.pid)
        plugin.start(session, "resume")
        plugin.hook("SessionEnd", session)
        second.kill()
    plugin.env["CLAUDE_PID"] = first
    until(plugin.tick(session.age(3010)).exists)
    assert session.path.stem[:8] in plugin.command("watch").stdout


@pytest.mark.parametrize("event", ["StopFailure", "Interrupt"])
def test_a_turn_that_is_cut_short_is_over(plugin, event):
    session = started(plugin, 0)
    plugin.prompt(session)
    assert plugin.hook(event, session.prompt().save()) == {}
    assert "Cache expires in" in plugin.file_changed(session.age(3010))["systemMessage"]
    assert "decision" in plugin.prompt(session.age(3600))
