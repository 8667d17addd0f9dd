"""The page says what the terminal says."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachehooks.render.layout import percent
from cachehooks.render.page.document import FOLDER
from cachehooks.render.page.packing import shortened
from cachehooks.render.words import KIND_LABELS
from cachehooks.text import counted, money, tokens
from tests.page.browser import go, rows, write_page


def minute(iso_time):
    return iso_time[:16].replace("T", " ")


def test_the_script_writes_figures_as_python_does(browser):
    chance = random.Random(1)
    amounts = [chance.choice([-1, 1]) * 10 ** chance.uniform(-4, 6) for _ in range(2000)]
    amounts += [n / 1000 for n in range(3000)] + [1000.5, 1001.5, 999.995, None]
    counts = [int(10 ** chance.uniform(0, 11)) for _ in range(2000)] + list(range(0, 3_000_000, 500))
    ratios = [n / 2000 for n in range(2001)]
    script = (FOLDER / "scripts/base/format.js").read_text("utf-8")
    tab = browser.new_page()
    for name, python, values in (("money", money, amounts), ("tokens", tokens, counts), ("percent", percent, ratios)):
        written = tab.evaluate(f"text => {{ {script}; return JSON.parse(text).map({name}) }}", json.dumps(values))
        assert written == list(map(python, values))
    assert tab.evaluate(f"() => {{ {script}; return counted(1200, 'miss') }}") == counted(1200, "miss")
    tab.close()


@given(st.floats(-2000, 2000) | st.integers(-(10**7), 10**7).map(lambda n: n / 1e6))
def test_a_shortened_number_reads_the_same(number):
    assert (money(shortened(number)), percent(shortened(number))) == (money(number), percent(number))


@pytest.mark.parametrize("listing", ["projects", "models", "days"])
def test_totals_by_project_model_and_day(work, visit, listing):
    bill = work.report["totals"]["cost_usd"]
    expected = [
        (row["name"], f"{row['calls']:,}", tokens(row["cache_read_tokens"]), money(row["cost_usd"]))
        for row in work.report[listing]
    ]
    tab = visit(work.page, listing)
    assert sorted((row[0], row[1], row[2], row[5]) for row in rows(tab, "parts")) == sorted(expected)
    assert money(bill) in tab.inner_text("tfoot")


def test_every_miss_has_its_time_and_extra_cost_and_the_dearest_is_first(work, visit):
    misses = sorted(work.home.json("misses")["misses"], key=lambda miss: -miss["extra_usd"])
    expected = [(minute(miss["at"]), tokens(miss["lost_tokens"]), money(miss["extra_usd"])) for miss in misses]
    tab = visit(work.page, "misses&misses-rows=1000", timezone_id="Asia/Tokyo")
    assert [(row[0][:16], row[3], row[4]) for row in rows(tab, "misses")] == expected
    go(tab, f"session={work.dearest}")
    own = [figures for figures, miss in zip(expected, misses) if miss["session_id"] == work.dearest]
    assert len(own) > 1 and [(row[0][:16], row[3], row[4]) for row in rows(tab, "misses")] == own
    widths = tab.locator("#misses-card .track i").evaluate_all("bars => bars.map(bar => bar.offsetWidth)")
    assert widths[0] > widths[-1] and widths == sorted(widths, reverse=True)
    assert tab.locator("#misses-card, #misses-card div").evaluate_all(
        "all => all.every(e => e.scrollHeight <= e.clientHeight)"
    )


def test_a_sessions_calls(work, visit):
    calls = work.home.json("session", work.overnight)["calls"]
    tab = visit(work.page, f"session={work.overnight}&calls-sort=call&calls-rows=100", timezone_id="America/Denver")
    assert [(row[1], *row[3:7]) for row in rows(tab, "calls")] == [
        (
            call["at"][:19].replace("T", " "),
            *(f"{call[f'{name}_tokens']:,}" for name in ("context", "cache_read", "cache_write", "output")),
        )
        for call in calls
    ]


def test_the_context_of_all_a_project_a_day_and_of_a_session(work, visit):
    tab = visit(work.page)
    for link, arguments in (
        ("context", []),
        ("context&project=infra", ["--project", "infra"]),
        ("context&day=2026-09-04", ["--since", "2026-09-04", "--until", "2026-09-04"]),
        (f"context&session={work.dearest}", [work.dearest]),
    ):
        expected = work.home.json("context", *arguments)
        go(tab, link)
        for table, listing in (("kinds", "kinds"), ("tool", "tools")):
            assert [(row[0], row[2], row[3]) for row in rows(tab, table)] == [
                (KIND_LABELS.get(part["name"], part["name"]), tokens(part["carried_tokens"]), money(part["cost_usd"]))
                for part in expected[listing]
            ]


def test_the_corpus(home, corpus, visit):
    tab = visit(write_page(home, corpus))
    report = home.json("report", corpus, "--top", 1000)
    assert money(report["totals"]["cost_usd"]) in tab.inner_text("h1")
    go(tab, "sessions&sessions-rows=1000")
    listed = sorted((row[0][:8], row[5], row[6].split("\n")[0]) for row in rows(tab, "sessions"))
    sessions = report["dearest_sessions"]
    assert listed == sorted((row["session_id"][:8], str(row["misses"]), money(row["cost_usd"])) for row in sessions)
    in_context = tab.evaluate("[...document.scripts].map(script => script.dataset.key ?? '')")
    assert sum(key.startswith("context:day=") for key in in_context) == len(report["days"])
    for day in report["days"][::20]:
        go(tab, f"context&day={day['name']}")
        assert tab.inner_text(".facts").startswith(counted(day["calls"], "call"))
    for row in sessions[::25]:
        go(tab, f"session={row['session_id']}&misses-rows=1000")
        assert len(rows(tab, "misses")) == row["misses"] and tab.locator("canvas").count()
