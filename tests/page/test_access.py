"""The page fits a phone, works by keyboard, and passes axe in both themes."""

import pytest
from playwright.sync_api import expect

from tests.page.browser import AXE, DESKTOP, PHONE, SMALL_PHONE, go

CUT_OFF = """() => [...document.querySelectorAll('#tabs a, main *')]
    .filter(node => !node.closest('.strip, nav.threads') && node.getBoundingClientRect().right > screen.width + 0.5)
    .map(node => node.outerHTML.slice(0, 80))"""


def views(work):
    lists = ["", "days", "sessions", "misses", "context", "policies", "models"]
    others = ["day=2026-09-04", "project=storefront", "cause=ttl_expiry", "policy=compact_when_due"]
    return [*lists, *others, f"session={work.overnight}", f"session={work.dearest}"]


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_axe_finds_nothing(work, visit, width, theme):
    if not AXE.exists():
        pytest.skip("axe-core is not installed")
    tab = visit(work.page, width=width, theme=theme)
    tab.evaluate(AXE.read_text("utf-8"))
    for link in views(work):
        go(tab, link)
        found = tab.evaluate("axe.run({ resultTypes: ['violations'] }).then(result => result.violations)")
        assert not [(rule["id"], node["html"]) for rule in found for node in rule["nodes"]], link


@pytest.mark.parametrize("width", [PHONE, SMALL_PHONE])
def test_every_view_fits_a_phone(work, visit, width):
    tab = visit(work.page, width=width)
    bars = tab.locator("#days-card .column i").evaluate_all("bars => bars.map(bar => bar.offsetWidth)")
    assert min(bars) >= 8 and tab.locator(".bar .track").first.bounding_box()["width"] > width * 0.7
    for link in views(work):
        go(tab, link)
        assert (tab.evaluate("document.documentElement.scrollWidth"), tab.evaluate(CUT_OFF)) == (width, []), link


def test_tab_passes_through_the_table_and_enter_keeps_the_focus(work, visit):
    tab = visit(work.page, "sessions")
    links = tab.locator("tbody a")
    links.first.focus()
    tab.keyboard.press("Tab")
    expect(links.nth(1)).to_be_focused()
    links.last.press("Tab")
    expect(tab.get_by_role("button", name="Show more")).to_be_focused()
    tab.keyboard.press("Enter")
    expect(links.nth(25)).to_be_focused()
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("heading", level=1, name="Session ")).to_be_focused()
    reached = []
    for _ in range(25):
        tab.keyboard.press("Tab")
        reached.append(tab.evaluate("document.activeElement.ariaLabel"))
    assert {"Context at each call", "Cost of each call"} <= set(reached)


def test_the_days_are_one_stop_for_tab_and_arrows_move_within(work, visit):
    tab = visit(work.page)
    days = [row["name"] for row in work.report["days"]]
    expect(tab.locator("#days-card .readout")).to_contain_text("Highest, 2026-09-")
    tab.get_by_role("link", name="All days").focus()
    for key in ("Tab", "ArrowLeft"):
        tab.keyboard.press(key)
    expect(tab.locator("#days-card .readout")).to_contain_text(f"{days[-2]}: $")
    tab.keyboard.press("Tab")
    assert not tab.evaluate("document.activeElement.closest('#days-card')")
    for key in ("Shift+Tab", "Enter"):
        tab.keyboard.press(key)
    assert tab.url.endswith(f"#day={days[-2]}")


def test_without_scripts_it_still_gives_the_total_and_the_advice(work, visit):
    text = visit(work.page, java_script_enabled=False).inner_text("main")
    assert f"{work.report['totals']['calls']:,} calls" in text and work.report["advice"][0] in text
