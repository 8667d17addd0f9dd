"""The policies, the recommendation, and a session under it."""

import pytest
from playwright.sync_api import expect

from cachehooks.render.page.policies import EXPLANATIONS
from cachehooks.text import money
from cachehooks.whatif.policies import DESCRIPTIONS
from tests.page.browser import dollars, go, rows, write_page


@pytest.fixture(scope="module")
def whatif(work):
    return work.home.json("whatif")


def test_every_policy_is_explained():
    assert EXPLANATIONS.keys() == DESCRIPTIONS.keys()


def test_each_policy_says_what_it_does_and_saves_and_how_to_turn_it_on(work, whatif, visit):
    tab = visit(work.page, "policies")
    listed = rows(tab, "policies") + rows(tab, "bounds")
    for policy in whatif["policies"]:
        (row,) = (row for row in listed if f" {policy['name']}" in row[0].split("\n")[0])
        assert policy["what"] in row[0] and EXPLANATIONS[policy["name"]] in row[0]
        assert row[-1] == money(policy["saved_usd"]).replace("$0.00", "no effect")
    tab.get_by_role("link", name="Use the 1-hour TTL in subagents").last.click()
    expect(tab.locator("#turn-on-card code")).to_have_text('"subagentPromptCacheTtl": "1h"')


def test_the_command_that_turns_the_best_on_can_be_copied(work, whatif, visit):
    tab = visit(work.page, permissions=["clipboard-read", "clipboard-write"])
    expect(tab.locator("#recommendation-card")).to_contain_text(f"{money(whatif['recommendation']['saved_usd'])} less")
    tab.get_by_role("button", name="Copy").click()
    expect(tab.get_by_role("button", name="Copied")).to_be_visible()
    assert tab.evaluate("navigator.clipboard.readText()") == "cachehooks apply"


def test_the_sessions_savings_add_up_to_the_recommendations(work, whatif, visit):
    best, savings = whatif["recommendation"], rows(visit(work.page, "policies&savings-rows=100"), "savings")
    assert sum(dollars(row[3]) for row in savings) == pytest.approx(best["saved_usd"], abs=0.005 * len(savings))
    assert sum(int(row[1]) for row in savings) == best["compactions"] > 0


def test_a_session_shows_both_costs_with_the_compactions_marked(work, visit):
    tab = visit(work.page, "policies")
    session, compactions, would_cost, *_ = next(row for row in rows(tab, "savings") if row[0][:8] == work.dearest[:8])
    go(tab, f"session={session[:8]}")
    recorded = money(work.report["dearest_sessions"][0]["cost_usd"])
    assert tab.locator(".tile strong").all_inner_texts()[:2] == [recorded, would_cost]
    tab.get_by_role("slider", name="Cost so far").press("End")
    expect(tab.locator("[data-chart=spent] .legend b")).to_have_text([recorded, would_cost])
    marks = tab.locator(".marks .replayed.diamond")
    assert marks.count() == int(compactions) > 0
    mark = marks.first.bounding_box()
    tab.mouse.click(mark["x"] + mark["width"] / 2, mark["y"])
    expect(tab.locator(".inspector")).to_contain_text("Under the recommendation, it compacts before this call")


def test_the_studys_rule_does_not_change_the_replay(work, visit):
    pages = work.page, write_page(work.home, "--rule", "study", name="study.html")
    usual, study = (rows(visit(page, "policies"), "savings") for page in pages)
    assert usual == study
