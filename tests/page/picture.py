"""Redraws docs/report.png from generated sessions: python -m tests.page.picture"""

import tempfile
from pathlib import Path

from tests.page.browser import chromium, new_tab, settle, write_page
from tests.page.history import write_history
from tests.support.plugin import REPO, Home


def main():
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        home = Home(Path(folder))
        home.env["TZ"] = "UTC"
        write_history(home.config)
        dearest = home.json("report")["dearest_sessions"][0]["session_id"]
        tab = new_tab(browser, width=1120, height=1200)
        tab.goto(f"{write_page(home).as_uri()}#session={dearest}")
        settle(tab)
        last = tab.locator("[data-chart=spent]").bounding_box()
        clip = {"x": 0, "y": 0, "width": 1120, "height": last["y"] + last["height"] + 14}
        tab.screenshot(path=REPO / "docs/report.png", clip=clip)


if __name__ == "__main__":
    main()
