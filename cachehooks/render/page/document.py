"""Puts the template, the styles, the scripts and the data into one file."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from pathlib import Path

import jinja2
from markupsafe import Markup

from cachehooks.ledger.figures import Summary
from cachehooks.render import words
from cachehooks.render.page import sentences
from cachehooks.render.page.packing import Block
from cachehooks.text import local_time

FOLDER = Path(__file__).parent
LATE_KEYS = ("session=", "context:session=")


def _assets(pattern: str) -> Markup:
    return Markup("\n".join(path.read_text("utf-8") for path in sorted(FOLDER.glob(pattern))))


def write_document(target: Path, summary: Summary, coverage: list[str], blocks: Iterable[Block], now: float) -> None:
    """The target is opened only once all is worked out, so an interrupted run leaves the old page whole.

    Single sessions' blocks are most of the file. They wait on disk and go last, so that they fill no memory here and
    the browser can draw before it has read them.
    """
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(FOLDER), autoescape=True, trim_blocks=True)
    with tempfile.TemporaryFile("w+", encoding="utf-8") as spool:
        early_blocks = []
        for block in blocks:
            if block.key.startswith(LATE_KEYS):
                spool.write(f"{block.key}\t{block.text}\n")
            else:
                early_blocks.append(block)
        spool.seek(0)
        page = environment.get_template("report.html").stream(
            summary=summary,
            headline=words.headline(summary.totals),
            conclusion=sentences.conclusion(summary),
            coverage=coverage,
            caveats=sentences.caveats(summary),
            made=local_time(now, sentences.MINUTE),
            early_blocks=early_blocks,
            late_blocks=(Block(*line.rstrip("\n").split("\t")) for line in spool),
            assets=_assets,
        )
        page.dump(str(target), encoding="utf-8", errors="replace")
