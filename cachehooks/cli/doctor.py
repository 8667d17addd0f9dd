"""cachehooks doctor"""

from __future__ import annotations

import click

from cachehooks.cli.output import json_option, print_json, print_lines
from cachehooks.doctor import run_checks
from cachehooks.render.layout import paint, wrap


@click.command()
@click.option("--notify/--no-notify", default=True, help="Send a test notification.")
@click.option("--in-session", "session_id", default="", hidden=True)
@json_option
def doctor(notify: bool, session_id: str, as_json: bool) -> None:
    """Check the install, the client and the settings; give each problem's fix."""
    findings = run_checks(notify, session_id)
    if as_json:
        print_json({"checks": [{**finding._asdict(), "ok": not finding.fix} for finding in findings]})
        return
    lines = []
    for name, detail, fix in findings:
        lines += [
            paint(line, "red" if fix else "") for line in wrap(detail, f"{'FIX' if fix else 'ok ':<3} {name:<12} ")
        ]
        lines += wrap(fix, " " * 17)
    print_lines(lines)
