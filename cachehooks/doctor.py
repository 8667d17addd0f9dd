"""Checks of the install, each with the fix for what it finds."""

from __future__ import annotations

import os
import platform
import sys
import time
from collections import defaultdict
from datetime import date
from importlib import metadata
from statistics import median
from typing import NamedTuple

from cachehooks import __version__
from cachehooks.cache.health import FAULTS, broken_caching
from cachehooks.evidence import session_failures
from cachehooks.live.notes import SessionNotes
from cachehooks.live.notify import deliver, notify_desktop
from cachehooks.live.outlook import TEST_ALERT
from cachehooks.pricing.book import PriceBook, snapshot
from cachehooks.settings.load import load
from cachehooks.state.logs import read_log
from cachehooks.statusline.install import is_installed
from cachehooks.system import files, host
from cachehooks.system.client_settings import ClientSettings
from cachehooks.system.paths import settings_path, state_path
from cachehooks.system.versions import supports
from cachehooks.text import counted, duration, local_time
from cachehooks.transcript.calls import Call
from cachehooks.transcript.find import all_sessions, changed_at
from cachehooks.transcript.tail import read_tail

LIBRARIES = ("click", "filelock", "jinja2", "msgspec", "orjson", "pydantic", "rich", "tomli")
FEATURES = ("prompt replay", "hooks module", "idle compaction", "request rows", "prompt restore", "history edits")
STALE_PRICE_DAYS = 120
RECENT_ERROR_SECONDS = 7 * 86_400
CHECKED_SECONDS = 4 * 3600  # at the end of each session
SLOW_HOOK_MS = 1000
UPDATE = "Run `claude plugin update cachehooks@cachehooks`"


class Finding(NamedTuple):
    name: str
    detail: str
    fix: str = ""


def run_checks(notify: bool, session_id: str) -> list[Finding]:
    """`session_id` is that of the session in which this runs, if any."""
    newest = sorted(all_sessions(), key=changed_at, reverse=True)[:5]
    call = next((tail.calls[-1] for tail in map(read_tail, newest) if tail.calls), None)
    python = Finding("interpreter", f"Python {platform.python_version()} at {sys.executable}; cachehooks {__version__}")
    settings = ClientSettings(os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd())
    findings = [python, _libraries(), _state(), _client(call), _ttl(call, settings), _settings(), _prices(call)]
    findings += [_caching(newest), _status_line(settings), _errors(), _timings()]
    return [*findings, _notification(settings, session_id)] if notify else findings


def _libraries() -> Finding:
    try:
        return Finding("libraries", ", ".join(f"{name} {metadata.version(name)}" for name in LIBRARIES))
    except metadata.PackageNotFoundError as error:
        return Finding("libraries", f"{error.name} is missing.", "Uninstall cachehooks and install it again.")


def _state() -> Finding:
    try:
        files.write_whole(state_path("probe"), b"ok")
        files.remove(state_path("probe"))
    except OSError as error:
        return Finding("state", f"{state_path()}: {error.strerror}.", "Make it writable; until then nothing is held.")
    return Finding("state", state_path())


def _client(call: Call | None) -> Finding:
    version = host.client_version() or (call.version if call else "")
    if not version:
        return Finding("client", "No session has run yet, so its version is not known.")
    has, lacks = ([name for name in FEATURES if supports(version, name) == wanted] for wanted in (True, False))
    detail = f"Claude Code {version}" + (f" has: {', '.join(has)}." if has else ".")
    return Finding("client", detail, f"Run `claude update` to get: {', '.join(lacks)}." if lacks else "")


def _ttl(call: Call | None, settings: ClientSettings) -> Finding:
    if host.is_on(settings.variable("DISABLE_PROMPT_CACHING")):
        return Finding("TTL", "Nothing is cached: DISABLE_PROMPT_CACHING is set.", "Unset it and restart the client.")
    seen = f" The last call used {duration(call.ttl)}." if call and call.ttl else ""
    if forced := settings.forced_ttl():
        return Finding("TTL", f"{forced[0]}, set by {forced[1]}.{seen}")
    return Finding("TTL", f"The client's default: 1h on a subscription, 5m on an API key or usage credits.{seen}")


def _caching(newest: list[str]) -> Finding:
    book = PriceBook(load().settings)
    failed = (pair for path in newest for pair in session_failures(path, since=changed_at(path) - CHECKED_SECONDS))
    if broken := broken_caching(failed, book):
        remedy = FAULTS[broken[0].fault][1]
        return Finding("caching", broken[0].text.removesuffix(remedy).strip(), remedy)
    return Finding("caching", f"No fault in the latest {counted(len(newest), 'session')}.")


def _settings() -> Finding:
    problems, path = load().problems, settings_path()
    if problems:
        return Finding("settings", f"{path}: {'; '.join(problems)}.", "Correct or remove those keys.")
    return Finding("settings", path if os.path.exists(path) else f"The defaults; there is no {path}.")


def _prices(call: Call | None) -> Finding:
    age = (date.today() - date.fromisoformat(snapshot()["generated"])).days
    detail = f"{len(snapshot()['models'])} models, {counted(age, 'day')} old."
    if call and PriceBook(load().settings).for_call(call) is None:
        return Finding("prices", f"{detail} None for {call.model}.", f"{UPDATE}, or add it under [prices].")
    return Finding("prices", detail, f"{UPDATE} for newer ones." if age > STALE_PRICE_DAYS else "")


def _status_line(settings: ClientSettings) -> Finding:
    if is_installed() and len(settings.each("statusLine")) > 1:
        return Finding("status line", "This project's own statusLine hides it.", "Remove that one from .claude/.")
    return Finding("status line", "Set up." if is_installed() else "Not set up; /cachehooks:setup adds it.")


def _errors() -> Finding:
    recent = [(at, line) for at, line in read_log("errors") if time.time() - at < RECENT_ERROR_SECONDS]
    if not recent:
        return Finding("hook errors", "None in the last 7 days.")
    at, line = recent[-1]
    detail = f"{len(recent)} in the last 7 days; the latest at {local_time(at, '%Y-%m-%d %H:%M')}: {line}."
    return Finding(
        "hook errors", detail, f"{UPDATE}. If they go on, report {state_path('errors.log')}; it holds no text."
    )


def _timings() -> Finding:
    times = defaultdict(list)
    for _, line in read_log("timings"):
        name, _, millis = line.partition(" ")
        if millis.replace(".", "", 1).isdecimal():
            times[name].append(float(millis))
    stale, prompts = len(times.pop("StaleOutlook", ())), len(times.get("UserPromptSubmit", ()))
    if not times:
        return Finding("hook timings", "No hook has run.", "Run `claude plugin install cachehooks@cachehooks`.")
    medians = {name: median(values) for name, values in sorted(times.items())}
    detail = "Medians after start-up: " + ", ".join(f"{name} {millis:.0f} ms" for name, millis in medians.items())
    slow = "Check for a slow disk or a virus scanner on the state folder."
    hooks = (millis for name, millis in medians.items() if not name.startswith("Bridge"))
    stale_note = f". Stale outlook at {stale} of {counted(prompts, 'prompt')}."
    return Finding("hook timings", detail + stale_note, slow if max(hooks, default=0) > SLOW_HOOK_MS else "")


def _notification(settings: ClientSettings, session_id: str) -> Finding:
    """Sends a test by the route that an alert from here would take."""
    if session_id and host.current_host() == host.TERMINAL:
        notes = SessionNotes(session_id)
        notes.memos.test_alert.claim()
        notes.ring()
        return Finding("notification", "A test alert follows, and names its route. If none does, alerts fail too.")
    if not session_id and sys.stderr.isatty():
        delivery = deliver("doctor", TEST_ALERT, settings.notification_channel())
        sys.stderr.write(delivery.sequence)
        return Finding("notification", f"Sent a test to {delivery.route}. /cachehooks:doctor tests a session's.")
    if notify_desktop("doctor", TEST_ALERT):
        return Finding("notification", "Sent a test to the desktop. If none showed, check its permissions.")
    return Finding("notification", "No desktop notifier answered.", "On Linux, install notify-send (libnotify).")
