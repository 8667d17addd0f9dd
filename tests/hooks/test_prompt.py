import pytest

from tests.support.sessions import large

COLD = 2 * 3600


def test_a_cold_prompt_is_held_once_per_gap_with_every_price(plugin):
    session = large(plugin, COLD, 314_000)
    held = plugin.prompt(session)
    assert held["decision"] == "block"
    assert held["reason"] == (
        "Cache expired 1 h ago (314k tokens).\nEnter again sends: $2.51. "
        "/compact now still pays one pass: about $2.02 in all (cheapest). /clear drops the history."
    )
    assert plugin.prompt(session) == {}
    assert "decision" in plugin.prompt(session.turn(10).save())


@pytest.mark.parametrize(("ttl", "idle", "held"), [("5m", 345, 0), ("5m", 365, 1), ("1h", 3705, 0), ("1h", 3725, 1)])
def test_only_a_surely_cold_cache_is_held(plugin, ttl, idle, held):
    assert len(plugin.prompt(large(plugin, idle, ttl=ttl))) == 3 * held


@pytest.mark.parametrize(
    ("context", "model", "kind"),
    [
        (90_000, "claude-opus-5-6", None),
        (130_000, "claude-opus-5-6", "systemMessage"),
        (180_000, "claude-opus-5-6", "decision"),
        (90_000, "unpriced", None),
        (190_000, "unpriced", "systemMessage"),
        (210_000, "unpriced", "decision"),
    ],
)
def test_thresholds(plugin, context, model, kind):
    reply = plugin.prompt(large(plugin, COLD, context, model=model))
    assert next(iter(reply), None) == kind
    assert model != "unpriced" or "$" not in str(reply)


@pytest.mark.parametrize(
    "fields",
    [{"text": "<task-notification>done"}, {"source": "loop_wakeup"}, {"cachehooks_bridge": "scheduled-trigger"}],
)
def test_a_machine_turn_is_never_held(plugin, fields):
    assert plugin.prompt(large(plugin, COLD), **fields) == {}


def test_a_session_with_schedules_gets_a_line(plugin):
    session = large(plugin, COLD)
    plugin.stop(session, session_crons=[{"id": "1"}])
    assert list(plugin.prompt(session)) == ["systemMessage"]


@pytest.mark.parametrize(
    ("env", "kinds"),
    [
        ({"CLAUDE_CODE_ENTRYPOINT": "sdk-py"}, []),
        ({"CLAUDE_CODE_SESSION_ATTENDED": "0"}, []),
        ({"CLAUDE_CODE_ENTRYPOINT": "claude-desktop"}, ["systemMessage"]),
    ],
)
def test_only_a_terminal_is_held(plugin, env, kinds):
    plugin.env |= env
    assert list(plugin.prompt(large(plugin, COLD))) == kinds


@pytest.mark.parametrize(("mode", "kinds"), [("warn", ["systemMessage"]), ("off", [])])
def test_guard_modes_apply_at_once(plugin, mode, kinds):
    session = large(plugin, COLD)
    plugin.start(session)
    plugin.settings(f'[guard]\nmode = "{mode}"')
    assert list(plugin.prompt(session)) == kinds


def test_the_first_prompt_after_a_compaction_is_not_held_even_before_its_row_is_written(plugin):
    assert plugin.prompt(large(plugin, COLD).compact().save()) == {}
    plugin.start(session := large(plugin, COLD), "compact")
    assert plugin.prompt(session) == {}


def test_a_newer_call_outdates_the_outlook(plugin):
    session = large(plugin, COLD)
    plugin.start(session)
    assert plugin.prompt(session.wait(COLD).turn(10).save()) == {}


def test_our_commands_leave_the_hold_for_the_real_prompt_and_quiet_mutes_it(plugin):
    session = large(plugin, COLD)
    assert "Cache cold" in plugin.prompt(session, "/cachehooks:status")["reason"]
    assert "No such option" in plugin.prompt(session, "/cachehooks:diff --bogus")["reason"]
    plugin.prompt(session, "/cachehooks:quiet")
    assert plugin.prompt(session) == {}
    plugin.prompt(session, "/cachehooks:quiet off")
    assert "Cache expired" in plugin.prompt(session)["reason"]


def test_a_fork_is_guarded_before_it_has_a_transcript(plugin):
    large(plugin, COLD, 200_000), large(plugin, COLD)
    fork = plugin.new_session()
    assert "Cache expired" in plugin.start(fork, "fork", context_tokens=300_102, seconds_since_last_response=COLD)
    assert "300k tokens" in plugin.prompt(fork)["reason"]


def test_a_fork_with_no_parent_in_sight_gets_the_clients_own_figures(plugin):
    figures = {"context_tokens": 313_940, "estimated_cache_write_usd": 2.5115, "prompt_cache_likely_expired": True}
    assert "(314k tokens). The next prompt sends it: about $2.51" in plugin.start(
        plugin.new_session(), "fork", **figures
    )


def test_a_prompt_from_a_remote_client_gets_a_line(plugin):
    assert list(plugin.prompt(large(plugin, COLD), cachehooks_bridge="bridge")) == ["systemMessage"]


def test_an_unfinished_turn_is_held_only_after_a_resume(plugin):
    session = plugin.new_session(COLD)
    plugin.prompt(session)
    assert list(plugin.prompt(session.turn(30_000).turn(300_000, tool="Bash").save())) == ["systemMessage"]
    plugin.start(session, "resume")
    assert "decision" in plugin.prompt(session)
