from cachehooks.events import turn_end
from tests.support.in_process import Bridge, be_the_client
from tests.support.sessions import large


def test_the_heads_up_comes_at_the_threshold_and_at_each_doubling(plugin):
    session = plugin.new_session().turn(30_000)
    said = [bool(plugin.stop(session.turn(write))) for write in (50_000, 90_000, 10_000, 100_000, 30_000, 1_000)]
    assert said == [False, True, False, False, True, False]
    plugin.start(session.compact().save(), "compact")
    assert "/compact first: about $0.48 in all; a rewrite later costs $1.44" in plugin.stop(session.turn(180_000))


def test_it_is_silent_where_compact_would_not_pay(plugin):
    plugin.settings("[warn]\nmin_usd = 0.01")
    assert plugin.stop(large(plugin, context=50_000)) == ""


def test_it_waits_for_the_reply_to_reach_the_transcript(home, monkeypatch):
    be_the_client(monkeypatch, home)
    bridge = Bridge(home.new_session().turn(30_000).prompt())
    monkeypatch.setattr(turn_end, "LONGEST_WAIT_SECONDS", 60)
    monkeypatch.setattr(turn_end.time, "sleep", lambda seconds: bridge.session.call(200_000).save())
    assert "230k tokens" in bridge.ask("Stop")["systemMessage"]


def test_a_costly_miss_early_in_a_long_turn_is_told_once(plugin):
    session = large(plugin, 7200).wait(7200).turn(300_000, 0, tool="Read")
    for _ in range(40):
        session.tool_result("x" * 10_000).call(100, tool="Read")
    assert "Cache miss: 300k tokens rewritten, $2.34 extra. Expired cache" in plugin.stop(session.tool_result().call(1))
    assert plugin.stop(session) == ""
    assert plugin.stop(large(plugin, 7200, 40_000).wait(7200).turn(40_000, 0)) == ""


def test_a_notice_that_predicted_cold_is_corrected_when_the_cache_held(plugin):
    session = large(plugin, 3620)
    assert "Cache expired" in plugin.start(session, "resume")
    assert "The resume notice was wrong: the cache held" in plugin.stop(session.wait(3620).turn(10))


def test_precompact_prints_nothing_and_the_next_start_tells_the_outcome(plugin):
    for idle, outcome in ((0, "while the cache was warm"), (7200, "on a cold cache")):
        session = large(plugin, idle)
        assert plugin.hook("PreCompact", session, trigger="manual") == {}
        assert outcome in plugin.start(session, "compact")
        assert plugin.start(session, "compact") == ""
