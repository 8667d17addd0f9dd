"""cachehooks watch"""

from __future__ import annotations

import contextlib
import sys
import time

import click
from rich.console import Group
from rich.live import Live
from rich.text import Text

from cachehooks.cli.output import print_lines, settings_or_defaults
from cachehooks.live.notes import SessionNotes
from cachehooks.live.overview import Named, overview
from cachehooks.live.start import every_start, is_open
from cachehooks.render.clocks import MOST_ROWS, clock_lines, clock_table, left_out
from cachehooks.system.host import UNATTENDED
from cachehooks.text import local_time
from cachehooks.transcript.calls import TTL_1H
from cachehooks.transcript.find import all_sessions, changed_at, file_stem

RELIST_SECONDS = 5
NONE_OPEN = "No session is open."


def open_sessions() -> list[Named]:
    """One that the plugin never saw counts as open for an hour after its last row."""
    starts = {start.session_id: start for start in every_start()}
    unseen = {file_stem(path): path for path in all_sessions() if file_stem(path) not in starts}
    sessions = {name: path for name, path in unseen.items() if time.time() - changed_at(path) < TTL_1H}
    attended = (start for start in starts.values() if start.host != UNATTENDED)
    sessions |= {s.session_id: s.transcript for s in attended if is_open(SessionNotes(s.session_id), s)}
    return list(map(Named._make, sessions.items()))


@click.command()
@click.option("--once", is_flag=True, help="Print the table once, as when the output is piped.")
def watch(once: bool) -> None:
    """A live table of every open session, the most urgent first."""
    settings_or_defaults()
    if once or not sys.stdout.isatty():
        sessions = open_sessions()
        print_lines(clock_lines(overview(sessions)) if sessions else [NONE_OPEN])
        return
    with contextlib.suppress(KeyboardInterrupt), Live(screen=True, auto_refresh=False) as live:
        while True:
            sessions = open_sessions()
            more = left_out(len(sessions))
            for _ in range(RELIST_SECONDS):
                glances = overview(sessions)
                sessions = [glance.named for glance in glances[:MOST_ROWS]]  # the others wait for the next listing
                clock = Text(f"{local_time(time.time(), '%H:%M:%S')}  Ctrl+C quits\n")
                live.update(Group(clock, clock_table(glances) if sessions else NONE_OPEN, *more), refresh=True)
                time.sleep(1)
