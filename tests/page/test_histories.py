"""Histories that are tiny, unpriced, filtered, empty, odd or huge."""

import os
import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from cachehooks.text import money
from tests.page.browser import PHONE, go, rows, write_page
from tests.page.history import FIRST_DAY, save_subagent, start_session, start_subagent
from tests.support.sessions import log_request

NOON = FIRST_DAY + timedelta(hours=12)
LISTS = ("", "days", "sessions", "misses", "context", "policies", "projects", "models")


@pytest.fixture(autouse=True)
def in_utc(home):
    home.env["TZ"] = "UTC"


def text_of(tab, *links):
    texts = []
    for link in links:
        go(tab, link)
        texts.append(tab.inner_text("main"))
    text = "\n".join(texts)
    assert not re.search(r"undefined|NaN|null|Infinity|Invalid Date", text)
    return text


def test_one_call_gets_a_date_axis_and_a_conclusion(home, visit):
    session = start_session(home.config, NOON).turn(30_000, usage={"input_tokens": 1}).save()
    tab = visit(write_page(home))
    ticks = tab.locator(".column.filled").evaluate_all("columns => columns.map(column => column.dataset.tick)")
    assert ticks == ["Sep 1", "12:00"] and tab.locator("#days-card .column").count() == 1
    text = text_of(tab, *LISTS, f"session={session.path.stem}", "day=2026-09-01", "policy=ttl_5m")
    assert "Nothing to change: no call missed the cache." in text and "1 call is too few" in text
    assert "1 token\n" in text and not re.search(r"\b1 (tokens|calls|sessions)|37\.\d%|cachehooks apply", text)
    assert "$" not in text_of(tab, "policies")


def test_an_unpriced_model_has_no_price_anywhere(home, visit):
    session = start_session(home.config, NOON, model="mystery").turn(90_000).wait(7200).turn(91_000, 0).save()
    tab = visit(write_page(home))
    text = text_of(tab, *LISTS, f"session={session.path.stem}", "day=2026-09-01", "model=mystery", "cause=ttl_expiry")
    assert "$" not in text and "2026-09-01: no price" in text and "Tokens by day" in text
    start_session(home.config, NOON + timedelta(days=1)).turn(30_000).save()
    tab = visit(write_page(home))
    expect(tab.get_by_role("link", name="2026-09-01: no price").locator(".unpriced")).to_be_visible()
    assert "leaves out 2 calls with no price" in tab.inner_text(".heading")
    go(tab, "days")
    assert [row[5] for row in rows(tab, "parts")] == ["$0.24", "no price"]


@pytest.mark.skipif(os.name == "nt", reason="Windows ignores TZ")
def test_the_page_says_what_it_covers_and_its_time_zone(home, visit):
    start_session(home.config, NOON + timedelta(hours=8), "shop").turn(30_000).save()
    start_session(home.config, NOON, "other").turn(30_000).save()
    home.env["TZ"] = "IST-5:30"
    options = ["--project", "/home/dev/shop", "--price-as", "claude-sonnet-5-6", "--rule", "study"]
    page = write_page(home, *options, "--since", "2026-08-01", "--until", "2026-09-30")
    tab = visit(page, "sessions", timezone_id="America/Denver")
    assert tab.locator("#coverage li").all_inner_texts() == [
        "Only project shop",
        "Since 2026-08-01 00:00",
        "Before 2026-10-01 00:00",
        "Every call priced as claude-sonnet-5-6",
        "Misses by the study's rule",
        "Times in IST (UTC+05:30)",
    ]
    assert [row[1] for row in rows(tab, "sessions")] == ["2026-09-02 01:30"]
    assert "/home/dev" not in page.read_text("utf-8")


def test_no_matching_call_replaces_the_old_page(home, visit):
    session = start_session(home.config, NOON).turn(30_000).save()
    assert session.path.stem in write_page(home).read_text("utf-8")
    page = write_page(home, "--since", "2026-10-01")
    assert session.path.stem not in page.read_text("utf-8")
    tab = visit(page)
    assert tab.inner_text("h1") == "No calls to show" and "Since 2026-10-01" in tab.inner_text("#coverage")


def test_the_page_never_replaces_an_export(home):
    start_session(home.config, NOON).turn(30_000).save()
    export = home.write("team.CSV", "rows")
    assert "would overwrite" in home.command("report", "--html", export, check=False).stderr
    assert export.read_text() == "rows"


def test_files_are_named_only_on_request(work, visit):
    assert not re.search(r"package-lock|checkout\.ts|/home/dev|xxxx", work.page.read_text("utf-8"))
    tab = visit(write_page(work.home, "--with-paths", name="paths.html"), "context")
    assert any("package-lock.json" in row[0] for row in rows(tab, "file"))
    assert "Names files" in tab.inner_text("#coverage")


def test_a_miss_names_an_instruction_file_only_on_request(home):
    session, said = start_session(home.config, NOON), [{"role": "user", "content": "Hello."}]
    for text in ("before", "after"):
        system = f"Contents of /home/dev/app/.claude/rules/merger.md:\n{text}"
        session.wait(20).turn(90_000, 0, requestRef=log_request(session, said, system))
    session.save()
    assert "an instruction file changed" in (page := write_page(home).read_text("utf-8")) and "merger" not in page
    assert "merger.md changed" in write_page(home, "--with-paths").read_text("utf-8")


def test_exports_are_totalled_by_label_and_say_what_they_lack(work, home, visit):
    work.home.command("export", "--label", "Ana <b>", "-o", export := home.root / "ana.csv")
    tab = visit(write_page(home, export))
    bill = money(work.report["totals"]["cost_usd"])
    assert bill in tab.inner_text("h1")
    tab.click("#by-label-card a.bar")
    expect(tab.locator("h1")).to_have_text("Ana <b>")
    assert text_of(tab, *LISTS).count("An export does not say what was in the context") == 2
    text_of(tab, f"session={work.overnight}")
    assert len(rows(tab, "misses")) == 4 and "Read" in tab.inner_text("[data-chart=context] .legend")

    own = start_session(home.config, NOON)
    for _ in range(25):
        own.wait(20).turn(2000)
    tab = visit(write_page(home, export, own.save().path), "labels")
    assert [(row[0], row[5]) for row in rows(tab, "parts")] == [("Ana <b>", bill), ("(no label)", "$0.57")]
    for link in ("context", "policies"):
        assert f"{work.report['totals']['calls']:,} calls from exports" in text_of(tab, link)


def test_outside_text_stays_text(home, visit):
    name = '<img src=x onerror=document.body.remove()><!--<script> & "#1" 100% Ünï+' + "long" * 20
    session = start_session(home.config, NOON, model=f"</script>{name}\u202e")
    session.folder = f"/home/{name}"
    session.turn(90_000, tool=f"</script>{name}").wait(7200).tool_result("x" * 900).call(91_000, 0).save()
    tab = visit(write_page(home), width=PHONE)
    tab.click("#by-project-card a.bar")
    expect(tab.locator("h1")).to_have_text(name)
    for link in (*LISTS, f"session={session.path.stem}"):
        assert "\u202e" not in text_of(tab, link) + tab.inner_text("footer")
        assert not tab.locator("img").count() and tab.evaluate("document.documentElement.scrollWidth") == PHONE, link


def test_calls_with_no_date_and_a_clock_that_was_wrong(home, visit):
    undated = start_session(home.config, NOON).turn(30_000).turn(31_000, 0)
    for row in undated.rows:
        del row["timestamp"]
    undated.save()
    for at in (NOON, NOON.replace(year=1980)):
        start_session(home.config, at).turn(30_000).save()
    tab = visit(write_page(home))
    assert tab.locator("#days-card .column").count() < 10
    assert "1970" not in text_of(tab, *LISTS, f"session={undated.path.stem}", "day=undated")
    assert tab.inner_text("h1") == "Calls with no date" and len(rows(tab, "misses")) == 1


def test_many_subagents_are_chosen_from_a_list(home, visit):
    session = start_session(home.config, NOON).turn(30_000).save()
    for number in range(1, 9):
        save_subagent(start_subagent(session.wait(60), number).turn(number * 1000), session)
    tab = visit(write_page(home), f"session={session.path.stem}")
    tab.get_by_role("combobox").focus()
    tab.get_by_role("combobox").select_option(index=7)
    expect(tab.locator(".inspector dd").first).to_have_text("7,002")
    expect(tab.get_by_role("combobox")).to_be_focused()


def test_broken_caching_leads_the_page(home, visit):
    session = start_session(home.config, NOON)
    for _ in range(8):
        session.wait(20).turn(0, 0, usage={"input_tokens": 80_000})
    session.save()
    assert visit(write_page(home)).inner_text(".alarm") == home.json("report")["advice"][0].replace("`", "")


def test_hundreds_of_misses_do_not_bury_the_chart(home, visit):
    session = start_session(home.config, NOON, model="mystery").turn(30_000)
    for _ in range(600):
        session.wait(20).turn(session.cached + 100, 0)
    tab = visit(write_page(home, session.save().path), f"session={session.path.stem}")
    counts = tab.locator(".marks .missed").evaluate_all("dots => dots.map(dot => Number(dot.dataset.count))")
    assert len(counts) < 150 and sum(counts) == 600
    assert tab.locator(".inspector").evaluate("panel => panel.scrollHeight <= panel.clientHeight")


def test_the_first_view_does_not_wait_for_the_sessions_at_the_end_of_the_file(work, home, visit):
    text = work.page.read_text("utf-8")
    start = home.write("start.html", text[: text.index('<script type="application/json" data-key="session=')])
    assert visit(start).inner_text("main") == visit(work.page).inner_text("main")


def test_two_thousand_sessions_draw_only_what_is_in_view(home, visit):
    for number in range(2000):
        start_session(home.config, NOON + timedelta(hours=number)).turn(1000).save()
    tab = visit(page := write_page(home), "sessions")
    assert len(rows(tab, "sessions")) == 25 and tab.locator("main *").count() < 1000
    expect(tab.get_by_role("button", name="Show more (1,975 left)")).to_be_visible()
    last = re.findall(r'data-key="session=([^"]+)', page.read_text("utf-8"))[-1]
    assert visit(page, f"session={last}").inner_text("h1") == f"Session {last[:8]}"
