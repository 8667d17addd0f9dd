"""The subscription's windows: by the client's figures where it gave them, and otherwise by the clock."""

import json
import time

import pytest

from tests.support.sessions import large

HOUR = 3600


def tell_the_status_line(home, session, used, resets_in, key="five_hour"):
    limits = {key: {"used_percentage": used, "resets_at": int(time.time() + resets_in)}}
    payload = {"session_id": session.path.stem, "transcript_path": str(session.path), "rate_limits": limits}
    home.command("statusline", stdin=json.dumps(payload))


def text_of(home, *arguments):
    return " ".join(home.command("report", *arguments).stdout.split())


def test_without_the_clients_figures_it_is_the_last_five_hours_and_says_so(home):
    large(home, 6 * HOUR)
    assert "No call was made in it" in text_of(home, "--window")
    missed, other = large(home, 4 * HOUR).wait(2 * HOUR).turn(300_000, 0).save(), large(home)
    window = home.json("report", "--window")["window"]
    assert (window["basis"], window["used_percent"], window["resets_at"]) == ("clock", None, None)
    sessions = [(row["name"], round(row["share"], 2), row["misses"]) for row in window["sessions"]]
    assert sessions == [(missed.path.stem, 0.67, 1), (other.path.stem, 0.33, 0)]
    assert sum(row["share"] for row in window["hours"]) == pytest.approx(1)
    assert [row["miss_share"] for row in window["hours"] if row["misses"]] == [pytest.approx(0.324, abs=0.001)]
    text = text_of(home, "--window")
    assert text.startswith("The last five hours") and "% used" not in text and "!!!" in text
    assert home.json("report", "--window", "7d")["totals"]["calls"] == 7
    assert home.json("report", "--window", other.path)["totals"]["calls"] == 2
    assert home.json("context", "--window")["calls"] == 5


def test_the_clients_reset_time_starts_the_window_and_a_stale_session_does_not_undo_it(home):
    large(home, 3 * HOUR)
    session = large(home)
    for used, resets_in in ((10, 4 * HOUR), (42.5, 4 * HOUR), (10, 4 * HOUR), (99, -HOUR), (5, 1e15)):
        tell_the_status_line(home, session, used, resets_in)
    report = home.json("report", "--window")
    assert (report["totals"]["calls"], report["window"]["basis"], report["window"]["used_percent"]) == (
        2,
        "client",
        42.5,
    )
    assert "The client reported 42.5% used" in text_of(home, "--window")
    assert home.json("report", "--window", "7d")["window"]["basis"] == "clock"


@pytest.mark.parametrize("stored", ["{", {"used_percent": 80, "resets_at": time.time() - 5, "seen_at": 1}])
def test_a_reading_that_is_damaged_or_past_its_reset_is_not_shown(home, stored):
    large(home)
    home.write(home.state / "quota/5h.json", stored)
    assert home.json("report", "--window")["window"]["used_percent"] is None


def test_hours_are_local_and_an_unpriced_model_still_has_shares(home):
    home.env["TZ"] = "IST-5:30"
    home.new_session(model="mystery").turn(1000).save()
    (hour,) = home.json("report", "--window")["window"]["hours"]
    assert (hour["share"], hour["cost_usd"], hour["name"][-10:]) == (1, None, "30:00.000Z")


@pytest.mark.parametrize("arguments", [["--window", "3h"], ["--window", "--since", "1d"]])
def test_another_stretch_of_time_is_refused(home, arguments):
    large(home)
    assert "--since" in home.command("report", *arguments, check=False).stderr
