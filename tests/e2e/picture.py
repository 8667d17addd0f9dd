"""Draws docs/warning.svg from the real client's screen, against the mock API: `make picture`."""

import html
import itertools
import tempfile
from pathlib import Path

from tests.e2e.harness.mock_api import Reply
from tests.e2e.harness.network import keep_loopback_only
from tests.e2e.harness.sandbox import Sandbox
from tests.support.plugin import REPO, copy_plugin, install_libraries

COLUMNS, CELL_WIDTH, CELL_HEIGHT, MARGIN = 100, 8.4, 19, 14


def svg(rows):
    lines = []
    for number, cells in enumerate(rows, 1):
        for colour, run in itertools.groupby(enumerate(cells), key=lambda item: item[1].fg):
            run = list(run)
            if text := "".join(cell.data for _, cell in run).rstrip().replace("⎿", "└"):
                fill = "#e6e6e6" if len(colour) != 6 else f"#{colour}"
                place = f'x="{MARGIN + run[0][0] * CELL_WIDTH:.1f}" y="{MARGIN / 2 + number * CELL_HEIGHT}"'
                lines.append(f'<text {place} fill="{fill}" xml:space="preserve">{html.escape(text)}</text>')
    size = f"{COLUMNS * CELL_WIDTH + 2 * MARGIN:.0f} {len(rows) * CELL_HEIGHT + 2 * MARGIN}"
    font = 'font-family="Menlo, DejaVu Sans Mono, monospace" font-size="14"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size}" {font}>'
    return "\n".join([opening, '<rect width="100%" height="100%" rx="8" fill="#1b1d21"/>', *lines, "</svg>\n"])


def main(root):
    keep_loopback_only()
    box = Sandbox(root / "s").install(copy_plugin(root / "plugin"), install_libraries(root / "install"))
    box.env["CLAUDE_CODE_PROMPT_CACHE_TTL"] = "1h"
    try:
        terminal = box.open(columns=COLUMNS)
        box.turn(terminal, "hello")
        box.script_reads(28)
        box.api.script.append(Reply("Done: the parser is migrated."))
        box.turn(terminal, "migrate the parser")
        box.age(3002)
        terminal.expect("Cache expires in")
        box.age(2 * 3600)
        terminal.submit("now the docs")
        terminal.expect("Cancel")
        display = terminal.screen.display
        first, last = (
            next(n for n, line in enumerate(display) if words in line) for words in ("migrate the", "Cancel")
        )
        shown = [n for n in range(first, last + 1) if display[n].strip() or display[n - 1].strip()]
        rows = [[terminal.screen.buffer[n][x] for x in range(COLUMNS)] for n in shown]
        (REPO / "docs/warning.svg").write_text(svg(rows), encoding="utf-8")
    finally:
        box.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
