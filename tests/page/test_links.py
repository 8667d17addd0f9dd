"""Every view is a click away, and has a link that survives a reload and Back."""

from playwright.sync_api import expect

from cachehooks.text import money
from tests.page.browser import PHONE, dollars, go, rows, settle


def shown(tab):
    settle(tab)
    # A chart's readout follows the focus, which Back restores too.
    readouts = tab.locator(".readout").all_inner_texts()
    return [line for line in tab.inner_text("main").splitlines() if line not in readouts]


def test_each_step_of_a_tour_survives_a_reload_and_back(work, visit):
    tab = visit(work.page)
    clicks = [
        "#days-card a.column >> nth=2",
        "[data-table=sessions] tbody tr >> nth=0",
        ".facts a >> nth=0",
        "#kinds-card .more",
        "#tabs >> text=Misses",
        "#causes-card a >> nth=0",
        "[data-table=misses] tbody td.main >> nth=1",
        "#tabs >> text=Policies",
        "[data-table=policies] a >> nth=0",
        "#tabs >> text=Overview",
        "#by-model-card a.bar >> nth=1",
        ".trail a",
    ]
    seen = [shown(tab)]
    for selector in clicks:
        tab.click(selector)
        tab.mouse.move(0, 0)
        seen.append(shown(tab))
        assert seen[-1] != seen[-2], selector
        tab.reload()
        assert shown(tab) == seen[-1], selector
    for earlier in seen[-2::-1]:
        tab.go_back()
        assert shown(tab) == earlier


def test_no_link_leads_nowhere(work, visit):
    tab = visit(work.page)
    titles = tab.evaluate(
        """() => {
            const titles = new Map([['#', '']])
            for (const link of titles.keys()) {
                history.replaceState(null, '', link)
                dispatchEvent(new HashChangeEvent('hashchange'))
                const text = document.querySelector('main').textContent
                const fault = text.match(/undefined|NaN|null|\\[object|\\b1 (tokens|calls|misses|sessions|uses)/)
                titles.set(link, fault ? `FAULT ${fault[0]}` : document.title)
                for (const { hash } of document.querySelectorAll('a'))
                    if (hash && !titles.has(hash) && !/&(call|miss)=/.test(hash)) titles.set(hash, '')
            }
            return [...titles]
        }"""
    )
    assert len(titles) > 2 * work.report["totals"]["sessions"]
    assert not [pair for pair in titles if pair[1].startswith(("FAULT", "Not in", "No calls"))]


def test_back_returns_to_the_filter_the_order_the_row_and_the_scroll_position(work, visit):
    tab = visit(work.page, "sessions")
    tab.get_by_role("searchbox").press_sequentially("2026-09")
    tab.get_by_role("button", name="Calls").click()
    tab.get_by_role("button", name="Show more").click()
    before = rows(tab, "sessions")
    calls = [int(row[2]) for row in before]
    assert len(calls) == work.report["totals"]["sessions"] and calls == sorted(calls, reverse=True)
    link = tab.locator("tbody a").nth(35)
    link.scroll_into_view_if_needed()
    top = tab.evaluate("scrollY")
    link.click()
    expect(tab.locator("h1")).to_contain_text("Session ")
    assert top > 0 and tab.evaluate("scrollY") == 0
    tab.go_back()
    expect(link).to_be_focused()
    assert (rows(tab, "sessions"), tab.evaluate("scrollY")) == (before, top)


def test_a_tabs_link_opens_at_the_top(work, visit):
    for link in ("days", "misses", "policies"):
        settle(tab := visit(work.page, link, height=400))
        assert tab.evaluate("scrollY") == 0


def test_links_that_people_type(work, visit):
    tab = visit(work.page)
    for link, title in {
        f"session={work.overnight[:8].upper()}": f"Session {work.overnight[:8]}",
        f"session={work.overnight}&thread=9&call=9999&zoom=900-x&miss=gone&calls-sort=x": "Session ",
        f"session={work.overnight}&thread=length&call=Infinity&zoom=9-Infinity": "Session ",
        "session=": "sessions start with",
        "session=nope": "Not in this report",
        "day=2020-01-01": "No calls",
        "day=2026-99-99": "No calls",
        "project=constructor": "No calls",
        "policy=nope": "Not in this report",
        "context&session=nope": "Not in this report",
        "%E0%A4%A": " calls in ",
    }.items():
        go(tab, link)
        assert title in tab.inner_text("h1") and "NaN" not in tab.inner_text("main"), link


def test_the_filter_finds_a_full_id_and_says_when_nothing_matches(work, visit):
    tab = visit(work.page, "sessions", width=PHONE)
    tab.get_by_role("searchbox").fill(f" {work.overnight.upper()} ")
    assert [row[0].split() for row in rows(tab, "sessions")] == [[work.overnight[:8], "night-shift"]]
    tab.get_by_role("searchbox").fill("nothing like it")
    expect(tab.get_by_role("status")).to_contain_text("No session matches “nothing like it”")


def test_a_day_has_the_sessions_that_went_on_in_it_and_they_add_up(work, visit):
    day = "2026-09-04"
    expected = work.home.json("report", "--since", day, "--until", day, "--top", 100)
    wanted = [(row["session_id"][:8], money(row["cost_usd"])) for row in expected["dearest_sessions"]]
    assert work.overnight[:8] in dict(wanted)
    tab = visit(work.page, "sessions")
    tab.get_by_role("searchbox").fill(day)
    expect(tab.get_by_role("status")).to_contain_text(money(expected["totals"]["cost_usd"]))
    assert [(row[0][:8], row[6]) for row in rows(tab, "sessions")] == wanted
    go(tab, "")
    tab.get_by_role("link", name=f"{day}: ").click()
    expect(tab.locator("h1")).to_have_text("Friday, September 4, 2026")
    assert tab.url.endswith(f"#day={day}")
    assert [(row[0][:8], row[6]) for row in rows(tab, "sessions")] == wanted
    assert money(expected["totals"]["cost_usd"]) in tab.inner_text("#sessions-card tfoot")
    tab.click("#causes-card a >> nth=0")
    expect(tab.locator("h1")).to_have_text("Expired cache")
    assert {row[0][:10] for row in rows(tab, "misses")} == {day}
    tab.go_back()
    expect(tab.locator("#hours-card")).to_be_visible()
    hours = tab.locator("#hours-card .filled").evaluate_all("bars => bars.map(bar => bar.ariaLabel.split(': ')[1])")
    assert abs(sum(map(dollars, hours)) - expected["totals"]["cost_usd"]) <= 0.005 * len(hours)
