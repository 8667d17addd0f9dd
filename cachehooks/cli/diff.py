"""cachehooks diff"""

from __future__ import annotations

import click

from cachehooks.cli.output import json_option, print_json, print_lines
from cachehooks.diff.session import Session
from cachehooks.diff.verdict import Judgement, judge
from cachehooks.render.diff import diff_fields, diff_lines

NOTHING = Judgement(
    "nothing to compare", "unknown", "inputs", [], ["This session has had no resume and no miss inside the TTL."]
)


@click.command()
@click.argument("session", required=False)
@click.argument("other", required=False)
@click.option("--from", "first", type=int, metavar="N", help="A start, as `fingerprints` numbers them.")
@click.option("--to", "second", type=int, metavar="M", help="The start to compare it with (default: the last).")
@click.option("--call", "--miss", metavar="N|ID", help="A call's number or message id, against the call before it.")
@click.option("--now", is_flag=True, help="Before a resume: the last start against the inputs as they are now.")
@click.option("--full", is_flag=True, help="Show a text diff of each changed block.")
@json_option
def diff(
    session: str | None,
    other: str | None,
    first: int | None,
    second: int | None,
    call: str | None,
    now: bool,
    full: bool,
    as_json: bool,
) -> None:
    """What changed in the prefix at the latest resume?

    Without a resume, at the latest miss. With OTHER, between two sessions.
    """
    by_start = first is not None or second is not None
    if sum(map(bool, (other, by_start, call, now))) > 1:
        raise click.UsageError("Choose one of OTHER, --from/--to, --call and --now.")
    loaded = Session(session)
    if other:
        sides = loaded.against(Session(other))
    elif by_start:
        second = len(loaded.starts) if second is None else second
        sides = loaded.between_starts(second - 1 if first is None else first, second)
    elif call:
        sides = loaded.at_call(call)
    elif now:
        sides = loaded.against_now()
    elif latest := loaded.latest_resume() or loaded.latest_miss():
        sides = latest
    else:
        print_json(diff_fields(NOTHING, full)) if as_json else print_lines(NOTHING.notes)
        return
    judgement = judge(sides)
    if now:
        judgement.notes.append("It assumes the same client version and flags.")
    print_json(diff_fields(judgement, full)) if as_json else print_lines(diff_lines(judgement, full))
