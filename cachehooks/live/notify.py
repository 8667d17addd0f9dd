"""Terminal and desktop notifications. Outside text goes in as data, never as script or markup."""

from __future__ import annotations

import os
import sys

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


def _heading(session: str) -> str:
    # The fixed start also keeps a name such as "4;1" or "-e" from reading as a command or an option.
    return plain(f"cachehooks: {session}" if session else "cachehooks")


def terminal_sequence(session: str, body: str) -> str:
    title, body = _heading(session), plain(body)
    terminal = f"{os.environ.get('TERM', '')} {os.environ.get('TERM_PROGRAM', '')}".lower()
    if "kitty" in terminal or "KITTY_WINDOW_ID" in os.environ:
        return f"\x1b]99;;{title}: {body}\x07"
    if "VTE_VERSION" in os.environ or any(name in terminal for name in OSC_777_TERMINALS):
        return f"\x1b]777;notify;{title.replace(';', ',')};{body.replace(';', ',')}\x07"
    return f"\x1b]9;{title}: {body}\x07"


def desktop_command(title: str, body: str, platform: str) -> list[str]:
    if platform == "win32":
        return ["powershell.exe", "-NoProfile", "-NonInteractive", "-Command", POWERSHELL]
    if platform == "darwin":
        return ["osascript", "-e", APPLESCRIPT, title, body]
    markup_free = body.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return ["notify-send", "--app-name=cachehooks", "--", title, markup_free]


def notify_desktop(session: str, body: str) -> bool:
    title, body = _heading(session), plain(body)
    env = {**os.environ, "CACHEHOOKS_TITLE": title, "CACHEHOOKS_BODY": body}
    return output_of(desktop_command(title, body, sys.platform), 10, env) is not None
