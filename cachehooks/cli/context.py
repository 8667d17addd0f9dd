"""cachehooks context"""

from __future__ import annotations

from collections import Counter

import click

from cachehooks.cli.output import json_option, print_json, print_lines
from cachehooks.cli.reading import reads_ledger
from cachehooks.ledger.load import Ledger
from cachehooks.text import tokens


@click.command()
@reads_ledger(with_items=True)
@json_option
def context(ledger: Ledger, as_json: bool) -> None:
    """What fills the context, and what has carrying it cost?"""
    carried = Counter[str]()
    for transcript in ledger.transcripts:
        for session in transcript.sessions().values():
            for item in session.items:
                carried[item.kind] += item.tokens * (min(item.left, len(session.calls)) - item.entered)
    if as_json:
        print_json({"kinds": [{"name": name, "carried_tokens": count} for name, count in carried.most_common()]})
    else:
        print_lines(f"{name:<12} {tokens(count):>6}" for name, count in carried.most_common())
