"""Drives the system's Chromium."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
AXE = Path(os.environ.get("CACHEHOOKS_TOOLS", "")) / "axe/node_modules/axe-core/axe.min.js"
DESKTOP, PHONE, SMALL_PHONE = 1280, 390, 320


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


def new_tab(browser, width=DESKTOP, theme="light", height=850, **options):
    is_phone = width <= PHONE
    size = {"width": width, "height": height}
    return browser.new_page(viewport=size, color_scheme=theme, has_touch=is_phone, is_mobile=is_phone, **options)


def write_page(home, *arguments, name="page.html"):
    home.command("report", "--html", home.root / name, *arguments)
    return home.root / name


def settle(tab):
    """Until a change of address or size has been drawn."""
    tab.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def go(tab, link):
    tab.evaluate("link => { location.hash = link }", link)
    settle(tab)


def rows(tab, table):
    """The text of each row's cells, as shown."""
    found = tab.locator(f"[data-table={table}] tbody tr")
    return found.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))")


def dollars(text):
    return float(text.split()[0].replace("$", "").replace(",", ""))


def chart_point(tab, share, chart="context"):
    """(x, y) at this share of a chart's width."""
    area = tab.locator(f"[data-chart={chart}] .u-over")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def swipe(tab, *fingers):
    """Real touch input. Each finger is (from, to), as shares of the context chart's width."""
    device = tab.context.new_cdp_session(tab)
    (left, y), (right, _) = chart_point(tab, 0), chart_point(tab, 1)
    for step in range(9):
        shares = [start + (end - start) * step / 8 for start, end in fingers]
        points = [{"x": left + share * (right - left), "y": y, "id": n} for n, share in enumerate(shares)]
        device.send("Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    settle(tab)
