"""cachehooks watch"""

from __future__ import annotations

import contextlib
import sys
import time

import click
from rich.console import Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from cachehooks.cli.output import print_lines, settings_or_defaults
from cachehooks.live.notes import SessionNotes
from cachehooks.live.situation import Situation
from cachehooks.live.start import every_start, is_open
from cachehooks.render.clocks import clock_table
from cachehooks.render.tables import lines_of
from cachehooks.system.host import UNATTENDED
from cachehooks.text import local_time
from cachehooks.transcript.calls import TTL_1H
from cachehooks.transcript.find import all_sessions, changed_at, file_stem

RELIST_SECONDS = 5
NONE_OPEN = "No session is open."


def open_sessions() -> dict[str, str]:
    """Transcripts by session id. One that the plugin never saw counts as open for an hour after its last row."""
    starts = {start.session_id: start for start in every_start()}
    unseen = {file_stem(path): path for path in all_sessions() if file_stem(path) not in starts}
    sessions = {name: path for name, path in unseen.items() if time.time() - changed_at(path) < TTL_1H}
    attended = (start for start in starts.values() if start.host != UNATTENDED)
    return sessions | {s.session_id: s.transcript for s in attended if is_open(SessionNotes(s.session_id), s)}


def _table(sessions: dict[str, str]) -> Table:
    return clock_table([Situation(SessionNotes(name), path, time.time()) for name, path in sessions.items()])


@click.command()
@click.option("--once", is_flag=True, help="Print the table once, as when the output is piped.")
def watch(once: bool) -> None:
    """A live table of every open session, the most urgent first."""
    settings_or_defaults()
    if once or not sys.stdout.isatty():
        sessions = open_sessions()
        print_lines(lines_of(_table(sessions)) if sessions else [NONE_OPEN])
        return
    with contextlib.suppress(KeyboardInterrupt), Live(screen=True, auto_refresh=False) as live:
        while True:
            sessions = open_sessions()
            for _ in range(RELIST_SECONDS):
                clock = Text(f"{local_time(time.time(), '%H:%M:%S')}  Ctrl+C quits\n")
                live.update(Group(clock, _table(sessions) if sessions else NONE_OPEN), refresh=True)
                time.sleep(1)
