"""How long HTML reports take to open in Chromium: python -m benchmarks.page REPORT.html..."""

from __future__ import annotations

import sys
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser

from benchmarks.timing import print_table
from tests.page.browser import chromium, new_tab

ROUNDS = 5
WHEN_PAINTED = """window.painted = new Promise(done => {
    const afterThisFrame = () => setTimeout(() => done(performance.now()))
    const look = () => (document.querySelector('.card') ? afterThisFrame() : requestAnimationFrame(look))
    look()
})"""


def milliseconds_to_open(browser: Browser, address: str) -> float:
    """From the start of the navigation until the view has been painted, in a new tab."""
    tab = new_tab(browser)
    tab.add_init_script(WHEN_PAINTED)
    tab.goto(address)
    taken = tab.evaluate("painted")
    tab.close()
    return float(taken)


def row_for(browser: Browser, page: Path) -> list[str]:
    tab = new_tab(browser)
    tab.goto(f"{page.as_uri()}#sessions")
    sessions, dearest = tab.inner_text(".facts").split()[0], tab.get_attribute("tbody a", "href")
    tab.close()
    times = [
        median(milliseconds_to_open(browser, f"{page.as_uri()}{link}") for _ in range(ROUNDS))
        for link in ("", "#sessions", dearest)
    ]
    return [sessions, f"{page.stat().st_size / 1e6:.1f} MB", *(f"{taken / 1000:.2f} s" for taken in times)]


if __name__ == "__main__":
    with chromium() as browser:
        rows = [row_for(browser, Path(name).resolve()) for name in sys.argv[1:]]
    print_table("Opening the HTML report", ["sessions", "file", "overview", "sessions view", "dearest session"], rows)
