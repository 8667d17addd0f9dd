"""cachehooks status"""

from __future__ import annotations

import time

import click

from cachehooks.cli.output import json_option, print_json, print_lines, settings_or_defaults
from cachehooks.live.notes import SessionNotes
from cachehooks.live.overview import Named, overview
from cachehooks.live.situation import Situation
from cachehooks.live.start import read_start
from cachehooks.render.layout import wrap
from cachehooks.render.status import muted_sentence, policies_sentence, status_fields, status_lines
from cachehooks.system.files import list_folder
from cachehooks.system.paths import projects_dir, state_path
from cachehooks.text import plain
from cachehooks.transcript.find import all_sessions, changed_at, file_stem, find_session, session_id_of
from cachehooks.transcript.tail import read_tail

RECENT_SECONDS = 24 * 3600


def _named(path: str) -> Named:
    return Named(session_id_of(path, "" if len(file_stem(path)) == 36 else read_tail(path).session_id), path)


@click.command()
@click.argument("session", required=False)
@json_option
def status(session: str | None, as_json: bool) -> None:
    """Is the cache warm, until when, and what is at stake?

    Without SESSION, every session active in the last 24 hours.
    """
    settings = settings_or_defaults()
    if session:
        session_id, path = find_session(session, list_folder(state_path("sessions")))
        paths = [path or read_start(SessionNotes(session_id)).transcript]  # a fork has no file until its first prompt
    else:
        paths = [path for path in all_sessions() if time.time() - changed_at(path) < RECENT_SECONDS]
    sessions = list(map(_named, paths))
    if as_json:
        print_json({"sessions": list(map(status_fields, overview(sessions)))})
    elif session:
        print_lines(status_lines(Situation(SessionNotes(sessions[0].session_id), paths[0], time.time())))
    elif sessions:
        from cachehooks.render.clocks import clock_lines

        glances = overview(sessions)
        print_lines([*clock_lines(glances), *wrap(policies_sentence(settings)), *wrap(muted_sentence(glances))])
    else:
        click.echo(f"No session in {plain(projects_dir())} was active in the last 24 hours.")
        print_lines(wrap(policies_sentence(settings)))
