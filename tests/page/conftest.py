from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.page.browser import CHROMIUM, chromium, new_tab, write_page
from tests.page.history import FIRST_DAY, save_subagent, start_session, start_subagent, write_history
from tests.support.plugin import Home


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a page in a new tab. Any script error, complaint of the browser's or request fails the test."""
    tabs, faults = [], []

    def visit(page, link="", **options):
        tabs.append(tab := new_tab(browser, **options))
        tab.set_default_timeout(15_000)
        tab.on("pageerror", lambda error: faults.append(error.stack))
        tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
        tab.on("request", lambda request: request.url.startswith(page.as_uri()) or faults.append(request.url))
        tab.goto(f"{page.as_uri()}#{link}")
        return tab

    yield visit
    for tab in tabs:
        tab.close()
    assert not faults


def overnight_session(config):
    """60 calls from 20:00 on: breaks of 6 minutes, one of 10 hours among them, and a subagent that misses thrice."""
    session = start_session(config, FIRST_DAY + timedelta(days=2, hours=20), "night-shift").turn(30_000)
    for number in range(2, 61):
        session.wait(36_000 if number == 31 else 360 if 20 < number < 40 else 20)
        if number == 50:
            agent = start_subagent(session, "helper").turn(20_000, tool="Bash")
            for _ in range(3):
                agent.wait(400).tool_result().call(agent.cached + 5000, 0, tool="Bash")
            save_subagent(agent, session)
        if number == 31:
            session.turn(session.cached + 5000, 0)
        else:
            session.turn(5000)
    return session.save()


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    """Four weeks of sessions with subagents, and their page."""
    home = Home(tmp_path_factory.mktemp("work"))
    home.env["TZ"] = "UTC"
    write_history(home.config)
    overnight = overnight_session(home.config).path.stem
    report = home.json("report", "--top", 1000)
    dearest = report["dearest_sessions"][0]["session_id"]
    return SimpleNamespace(home=home, page=write_page(home), report=report, overnight=overnight, dearest=dearest)
