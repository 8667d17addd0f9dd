"""Terminal and desktop notifications. Outside text goes in as data, never as script or markup."""

from __future__ import annotations

import os
import sys
from typing import NamedTuple

from cachehooks.system.processes import output_of
from cachehooks.text import plain

APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
# Windows shows toasts only for a registered app, so this borrows PowerShell's id.
POWERSHELL = (
    "$ErrorActionPreference='Stop';"
    "$m=[Windows.UI.Notifications.ToastNotificationManager,Windows.UI.Notifications,ContentType=WindowsRuntime];"
    "$x=$m::GetTemplateContent('ToastText02');$t=$x.GetElementsByTagName('text');"
    "$t.Item(0).InnerText=$env:CACHEHOOKS_TITLE;$t.Item(1).InnerText=$env:CACHEHOOKS_BODY;"
    r"$m::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe')"
    ".Show([Windows.UI.Notifications.ToastNotification]::new($x))"
)
OSC_777_TERMINALS = ("ghostty", "wezterm", "foot", "rxvt", "warp")
CHANNEL_CODES = {"iterm2": 9, "iterm2_with_bell": 9, "kitty": 99, "ghostty": 777}  # the client's names
OFF = ("disabled", "notifications_disabled", "refused")
BELL = "\x07"


class Delivery(NamedTuple):
    route: str  # in words
    sequence: str = ""  # still to be written to the terminal


def heading(session: str) -> str:
    # The fixed start also keeps a name such as "4;1" or "-e" from reading as a command or an option.
    return plain(f"cachehooks: {session}" if session else "cachehooks")


def _in_multiplexer() -> bool:
    """tmux and screen drop notification codes unless they are set up to pass them on."""
    return "TMUX" in os.environ or "STY" in os.environ or os.environ.get("TERM", "").startswith(("tmux", "screen"))


def _terminals_code() -> int:
    """The OSC code that this terminal is known to show; 0 for the others, which ignore them all."""
    terminal = " ".join(os.environ.get(name, "") for name in ("TERM", "TERM_PROGRAM", "LC_TERMINAL")).lower()
    if "vscode" in terminal:  # it inherits the variables of the terminal that it was started from
        return 0
    if "kitty" in terminal:
        return 99
    return 777 if any(name in terminal for name in OSC_777_TERMINALS) else 9 if "iterm" in terminal else 0


def terminal_sequence(code: int, session: str, body: str) -> str:
    title, body = heading(session), plain(body)
    if code == 777:
        return f"\x1b]777;notify;{title.replace(';', ',')};{body.replace(';', ',')}\x07"
    return f"\x1b]{code};{';' if code == 99 else ''}{title}: {body}\x07"


def deliver(session: str, body: str, preferred: str, taken_by: str = "") -> Delivery:
    """`preferred` is the client's preferredNotifChannel. `taken_by` is what it answered, if it was asked to notify."""
    if preferred in OFF or taken_by in OFF:
        return Delivery("nowhere, as notifications are off in the client's settings")
    if taken_by == "client" or (taken_by in CHANNEL_CODES and not _in_multiplexer()):
        return Delivery(f"the client's own channel ({taken_by})")
    if preferred == "terminal_bell":
        return Delivery("the bell", "" if taken_by == preferred else BELL)
    if not _in_multiplexer() and (code := CHANNEL_CODES.get(preferred) or _terminals_code()):
        return Delivery(f"this terminal (OSC {code})", terminal_sequence(code, session, body))
    # Over SSH, the desktop is that of another machine.
    if "SSH_CONNECTION" not in os.environ and notify_desktop(session, body):
        return Delivery("the desktop")
    return Delivery("the bell", "" if taken_by in ("terminal_bell", "iterm2_with_bell") else BELL)


def desktop_command(title: str, body: str, platform: str) -> list[str]:
    if platform == "win32":
        return ["powershell.exe", "-NoProfile", "-NonInteractive", "-Command", POWERSHELL]
    if platform == "darwin":
        return ["osascript", "-e", APPLESCRIPT, title, body]
    markup_free = body.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return ["notify-send", "--app-name=cachehooks", "--", title, markup_free]


def notify_desktop(session: str, body: str) -> bool:
    title, body = heading(session), plain(body)
    env = {**os.environ, "CACHEHOOKS_TITLE": title, "CACHEHOOKS_BODY": body}
    return output_of(desktop_command(title, body, sys.platform), 10, env) is not None
