"""cachehooks demo"""

from __future__ import annotations

import tempfile
from pathlib import Path

import click

from cachehooks.cli.output import print_lines
from cachehooks.demo.tour import tour
from cachehooks.render.layout import heading, wrap


@click.command()
def demo() -> None:
    """Run the real hooks over a generated session, in a scratch folder."""
    with tempfile.TemporaryDirectory(prefix="cachehooks-demo-") as folder:
        for scene, output in tour(Path(folder)):
            lines = [part for line in output.splitlines() for part in wrap(line, "  ") or [""]]
            print_lines([*heading(scene), *lines])
