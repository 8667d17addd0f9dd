import json

from tests.support.plugin import until


def test_an_app_gets_a_desktop_notification_a_line_and_no_hold(new_box):
    notified, app = new_box.stand_in_for_the_desktop(), new_box.open_app()
    app.turn("hello")
    app.turn("more BALLAST300000")
    app.turn("/cachehooks:status")
    app.expect_line("Cache warm until")
    new_box.age(245)
    app.expect_line("Cache expires in")
    until(lambda: notified.exists() and "Cache expires in" in notified.read_text())
    new_box.age(3600)
    app.turn("go on")
    assert len(new_box.api.requests) == 3
    assert "This prompt rewrites" in json.dumps(app.events)
    app.close()
    until(lambda: not new_box.timers())


def test_an_app_session_is_trimmed_when_it_goes_cold(new_box):
    new_box.settings('[warn]\nmin_usd = 0.1\n[trim]\nmode = "auto"\n')
    app = new_box.open_app()
    new_box.script_reads(20)
    app.turn("read them all")
    new_box.age(3600)
    until(lambda: "compact_boundary" in new_box.rows() and "Trimmed 18" in json.dumps(app.events))
    app.turn("go on")
    until(lambda: len(new_box.api.requests) == 22)
    assert json.dumps(new_box.api.requests[-1]).count("cachehooks cleared this") == 18
