"""cachehooks fingerprints"""

from __future__ import annotations

import click
import msgspec

from cachehooks.cli.output import json_option, print_json, print_lines
from cachehooks.fingerprint.log import FINGERPRINTS, Fingerprint
from cachehooks.fingerprint.scrub import scrub
from cachehooks.live.naming import LISTED_HEADER, listed_name
from cachehooks.text import counted, folder_name, local_time, utc_time
from cachehooks.transcript.find import all_sessions, file_stem, find_session


def _changed(previous: Fingerprint | None, start: Fingerprint) -> str:
    if previous is None:
        return counted(len(start.inputs), "input")
    old, new = ({(item.name, item.hash) for item in side.inputs} for side in (previous, start))
    return ", ".join(sorted({name for name, _ in old ^ new} - {*previous.unseen, *start.unseen})) or "no change"


@click.command()
@click.argument("session", required=False)
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="Most starts in the table.")
@json_option
def fingerprints(session: str | None, limit: int, as_json: bool) -> None:
    """Each logged start, numbered within its session."""
    scrub()
    logged = FINGERPRINTS.sessions()
    rows = []
    for session_id in [find_session(session, logged)[0]] if session else logged:
        starts = FINGERPRINTS.of(session_id)
        rows += [(n, start, starts[n - 2] if n > 1 else None) for n, start in enumerate(starts, 1)]
        if unreadable := len(FINGERPRINTS.paths(session_id)) - len(starts):
            click.echo(f"Skipped {counted(unreadable, 'damaged or newer fingerprint')} of {session_id}.", err=True)
    rows.sort(key=lambda row: row[1].at)
    if as_json:
        print_json(
            {"fingerprints": [{"number": n, **msgspec.to_builtins(s), "at": utc_time(s.at)} for n, s, _ in rows]}
        )
    elif rows:
        from cachehooks.render.tables import figures, label, name, table

        paths = {file_stem(path): path for path in all_sessions()}
        projects = {start.session_id: folder_name(start.project) for _, start, _ in rows[-limit:]}
        names = {key: listed_name(project, paths.get(key, "")) for key, project in projects.items()}
        cells = (
            (
                s.session_id[:8],
                n,
                local_time(s.at, "%m-%d %H:%M"),
                s.source,
                s.version,
                names[s.session_id],
                _changed(p, s),
            )
            for n, s, p in rows[-limit:]
        )
        columns = [label("session"), *figures("#"), *map(label, ("when", "source", "client"))]
        print_lines(table([*columns, name(LISTED_HEADER), name("changed")], cells))
    else:
        click.echo("No fingerprint is logged yet. The plugin logs one at every session start.")
