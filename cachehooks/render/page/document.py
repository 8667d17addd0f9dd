"""Puts the template, the styles, the scripts and the data into one file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import jinja2
from markupsafe import Markup

from cachehooks.ledger.figures import Summary
from cachehooks.render import words
from cachehooks.render.page import sentences
from cachehooks.render.page.packing import Block
from cachehooks.text import local_time

FOLDER = Path(__file__).parent


def _assets(pattern: str) -> Markup:
    return Markup("\n".join(path.read_text("utf-8") for path in sorted(FOLDER.glob(pattern))))


def render_page(summary: Summary, coverage: list[str], blocks: Iterable[Block], now: float) -> Iterator[str]:
    """In pieces. Each block is made only when its turn comes, so the page is never whole in memory."""
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(FOLDER), autoescape=True, trim_blocks=True)
    return environment.get_template("report.html").generate(
        summary=summary,
        headline=words.headline(summary.totals),
        conclusion=sentences.conclusion(summary),
        coverage=coverage,
        caveats=sentences.caveats(summary),
        made=local_time(now, sentences.MINUTE),
        blocks=blocks,
        assets=_assets,
    )
