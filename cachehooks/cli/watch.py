"""cachehooks watch"""

from __future__ import annotations

import contextlib
import shutil
import sys
import time

import click

from cachehooks.cli.output import print_lines, settings_or_defaults
from cachehooks.live.notes import SessionNotes
from cachehooks.live.situation import Situation
from cachehooks.live.start import every_start, is_open
from cachehooks.render.status import status_table
from cachehooks.system.host import UNATTENDED
from cachehooks.text import local_time
from cachehooks.transcript.calls import TTL_1H
from cachehooks.transcript.find import all_sessions, changed_at, file_stem

RELIST_SECONDS = 5
OWN_SCREEN, SHARED_SCREEN, HOME, CLEAR_LINE, CLEAR_BELOW = "\x1b[?1049h", "\x1b[?1049l", "\x1b[H", "\x1b[K", "\x1b[J"


def open_sessions() -> dict[str, str]:
    """Transcripts by session id. One that the plugin never saw counts as open for an hour after its last row."""
    starts = {start.session_id: start for start in every_start()}
    unseen = {file_stem(path): path for path in all_sessions() if file_stem(path) not in starts}
    sessions = {name: path for name, path in unseen.items() if time.time() - changed_at(path) < TTL_1H}
    attended = (start for start in starts.values() if start.host != UNATTENDED)
    return sessions | {s.session_id: s.transcript for s in attended if is_open(SessionNotes(s.session_id), s)}


def _frame(sessions: dict[str, str]) -> list[str]:
    situations = [Situation(SessionNotes(name), path, time.time()) for name, path in sessions.items()]
    return status_table(situations) if situations else ["No session is open."]


@click.command()
@click.option("--once", is_flag=True, help="Print the table once, as when the output is piped.")
def watch(once: bool) -> None:
    """A live table of every open session, the most urgent first."""
    settings_or_defaults()
    if once or not sys.stdout.isatty():
        print_lines(_frame(open_sessions()))
        return
    click.echo(OWN_SCREEN, nl=False)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            while True:
                sessions = open_sessions()
                for _ in range(RELIST_SECONDS):
                    lines = [f"{local_time(time.time(), '%H:%M:%S')}  Ctrl+C quits", "", *_frame(sessions)]
                    visible = lines[: shutil.get_terminal_size().lines - 1]
                    click.echo(HOME + "".join(f"{line}{CLEAR_LINE}\n" for line in visible) + CLEAR_BELOW, nl=False)
                    time.sleep(1)
    finally:
        click.echo(SHARED_SCREEN, nl=False)
