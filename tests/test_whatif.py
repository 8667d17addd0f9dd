import time

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachehooks.ledger.load import load_ledger
from cachehooks.ledger.tally import tally_ledger, usage_of
from cachehooks.settings.load import load
from cachehooks.settings.schema import BoundedHistory, CompactBeforeExpiry, Settings, Warn
from cachehooks.whatif.compare import ACTION_SETS, TTLS, compare_policies, replay_all
from cachehooks.whatif.growth import fit_power_law
from cachehooks.whatif.policies import SWITCHES, with_only
from cachehooks.whatif.replay import Parameters, Replay
from cachehooks.whatif.steps import scripts
from tests.support.sessions import BOOK, large, ledger_of, study_session, synthetic, with_results

HOUR = 3600


def compare(session, settings=None, later=0):
    parameters = Parameters(settings or Settings(), session.now + later)
    result = msgspec.to_builtins(compare_policies(ledger_of(session), BOOK, parameters))
    return result, {row["name"]: row for row in result["policies"]}


def saved(session, policy, **options):
    return compare(session, **options)[1][policy]["saved_usd"] * 1e6


def test_trim_when_cold_by_hand(home):
    session = with_results(home, 12).wait(2 * HOUR).turn(150_000, 0).turn(10)
    assert saved(session, "trim_when_cold") == pytest.approx(10 * (10_000 - 90) * (8 + 0.2))


def test_bounded_history_pays_for_its_break(home):
    session = with_results(home, 20).turn(0).turn(0)
    removed = 14 * (10_000 - 90)
    rewritten = 230_000 - removed - 30_002
    assert saved(session, "bounded_history") == pytest.approx(2 * removed * 0.2 - rewritten * 7.8)


def test_compact_before_expiry_by_hand(home):
    session = large(home, context=150_000)
    summary = 150_102 * 0.2 + 5_500 * 20
    assert saved(session, "compact_before_expiry", later=HOUR) == pytest.approx(-summary)
    session.wait(2 * HOUR).turn(150_200, 0)
    assert saved(session, "compact_before_expiry") == pytest.approx((150_102 - 42_002) * 8 - summary)
    assert saved(large(home).wait(2 * HOUR).turn(300_000, 0), "compact_before_expiry") == 0  # left to the client


def test_keep_warm_by_hand(home):
    ping = 300_102 * 0.2 + 20 + 30 * 4
    assert saved(large(home).wait(1.5 * HOUR).turn(300_000, 0), "keep_warm") == pytest.approx(300_000 * 7.8 - ping)
    assert saved(large(home).wait(9 * HOUR).turn(300_000, 0), "keep_warm") == pytest.approx(-2 * ping)
    assert saved(large(home), "keep_warm", later=99 * HOUR) == pytest.approx(-2 * ping)


EXITS = {
    "/exit": lambda s: s.wait(60).prompt("<command-name>/exit</command-name>"),
    "any other way out": lambda s: s.row("cost-state", startTime=s.now * 1000, totalDuration=60_000),
    "claude -p": lambda s: s.turn(10, entrypoint="sdk-cli"),
}


@pytest.mark.parametrize("policy", ["keep_warm", "compact_before_expiry"])
@pytest.mark.parametrize("way", EXITS)
def test_nothing_acts_after_an_exit(home, way, policy):
    session = EXITS[way](large(home, context=150_000))
    assert saved(session, policy, later=9 * HOUR) == 0
    assert saved(session.wait(1.5 * HOUR).turn(150_000, 0), policy) == 0


def test_a_session_is_left_to_the_client_only_if_its_idle_compaction_is_on(home):
    home.write(".claude/settings.json", {"idleCompaction": False})
    assert saved(large(home).wait(2 * HOUR).turn(300_000, 0), "compact_before_expiry") > 1e6


def test_a_rewind_to_after_a_trim_keeps_its_saving(home):
    session = with_results(home, 12).wait(2 * HOUR).turn(150_000, 0)
    kept = session.last_row
    session.turn(40_000).last_row = kept
    assert saved(session.turn(10, 150_000), "trim_when_cold") == pytest.approx(99_100 * (8 + 2 * 0.2))


def test_the_ttls_by_hand(home):
    short = large(home, ttl="5m").wait(600).turn(300_000, 0)
    assert saved(short, "ttl_1h") == pytest.approx(600_000 * 5 - 300_000 * (8 + 0.2))
    assert saved(large(home).wait(600).turn(0), "ttl_5m") == pytest.approx(300_000 * (8 + 0.2) - 600_000 * 5)
    assert saved(short, "ttl_5m") == 0


def test_stable_resume_is_an_upper_bound_and_never_recommended(home):
    result, rows = compare(synthetic(large(home), "No response requested.").turn(290_000, 10_000))
    assert rows["stable_resume"]["saved_usd"] == pytest.approx(290_000 * 7.8e-6)
    assert rows["stable_resume"]["upper_bound"] and "stable_resume" not in result["recommendation"]["policies"]


def test_the_studys_aligned_prune(home):
    rows = compare(study_session(home).age(0))[1]
    session = study_session(home)
    del session.rows[-9:]  # back to call 309
    only_309 = compare(session)[1]["align_prunes"]["saved_write_tokens"]
    assert only_309 == pytest.approx(618_703 + 84_472, abs=100)
    assert rows["align_prunes"]["saved_write_tokens"] > only_309 + 714_875


def test_the_studys_batched_prune(home):
    session = study_session(home, prunes=4)
    by_prunes = sum(m.lost for t in ledger_of(session).transcripts for m in t.misses.values() if m.cause == "prune")
    assert by_prunes == pytest.approx(2_974_035, abs=100)
    assert 300_000 < by_prunes - compare(session)[1]["batch_prunes"]["saved_write_tokens"] < 800_000


events = st.lists(
    st.tuples(
        st.sampled_from([1, 200, 280, 400, 3200, 9000]),
        st.sampled_from(["tool", "tool", "prompt", "compact", "prune", "miss", "model", "tier", "uncached", "side"]),
        st.integers(0, 90_000),
    ),
    max_size=25,
)


def random_session(home, steps):
    session = home.new_session(10**6, version="2.1.200").turn(20_000)
    for gap, kind, size in steps:
        session.wait(gap)
        cold = gap > (300 if session.ttl == "5m" else 3600) or kind in ("miss", "model")
        if kind == "compact":
            session.compact()
        session.model = "claude-haiku-5-5" if kind == "model" else session.model
        session.ttl = {"1h": "5m", "5m": "1h"}[session.ttl] if kind == "tier" else session.ttl
        session.tool_result("x" * size) if kind == "tool" else session.prompt()
        if kind == "uncached":
            session.call(0, 0, usage={"input_tokens": size + 1})
        elif kind == "side":
            session.call(size, 0, isSidechain=True, agentId="a")
        else:
            session.call(session.cached // 2, 0) if kind == "prune" else session.call(
                *((session.cached + size, 0) if cold else (size,)), tool="Read"
            )
    return session


@given(events)
def test_with_no_policy_the_replay_gives_the_real_bill(home, steps):
    session = random_session(home, steps)
    bill = usage_of(tally_ledger(ledger_of(session), BOOK)).cost_usd
    assert compare(session)[0]["baseline_usd"] == pytest.approx(bill, rel=1e-9)


@given(events)
def test_a_policy_that_never_triggers_saves_exactly_nothing(home, steps):
    never = Settings(
        warn=Warn(min_usd=1e9),
        bounded_history=BoundedHistory(high_tokens=10**10),
        compact_before_expiry=CompactBeforeExpiry(min_tokens=10**10),
    )
    rows = compare(random_session(home, steps), never, later=HOUR)[1]
    assert [rows[name]["saved_usd"] for name in (*SWITCHES, "stable_resume")] == [0] * 5


@given(events)
def test_shared_replays_equal_separate_ones(home, steps):
    parameters = Parameters(Settings(), time.time())
    threads = list(scripts(ledger_of(random_session(home, steps)).transcripts, BOOK, Settings(), parameters.now))
    bills = replay_all(threads, parameters)
    for names in (ttl | actions for ttl in TTLS for actions in ACTION_SETS):
        switched = parameters._replace(settings=with_only(names, Settings()))
        assert bills[names][0] == pytest.approx(sum(Replay(thread, names, switched).usd for thread in threads))
        assert bills[names][0] > 0


def test_a_replay_in_parts_equals_one_in_a_piece(home, monkeypatch):
    with_results(home, 12).wait(2 * HOUR).turn(150_000, 0).save()
    large(home).wait(2 * HOUR).turn(300_000, 0).save()
    ledger, parameters = load_ledger([], with_items=True), Parameters(Settings(), time.time())
    whole = compare_policies(ledger, BOOK, parameters)
    monkeypatch.setattr("cachehooks.whatif.compare.CALLS_PER_PART", 5)
    parts = compare_policies(ledger, BOOK, parameters)
    assert len(ledger.transcripts) == 2 and whole.policies[0].saved_usd > 0
    assert parts.baseline_usd == pytest.approx(whole.baseline_usd)
    assert [row.saved_usd for row in parts.policies] == pytest.approx([row.saved_usd for row in whole.policies])


@given(st.floats(0.5, 3))
def test_the_fit_recovers_an_exponent(exponent):
    costs = [turn**exponent - (turn - 1) ** exponent for turn in range(1, 40)]
    assert fit_power_law(costs) == pytest.approx((exponent, 1))


def test_the_recommended_lines_are_valid_settings(home):
    with_results(home, 12).wait(2 * HOUR).turn(150_000, 0).compact().turn(40_000).save()
    result = home.json("whatif", "--keep-tokens", 0, "--compact-min-tokens", 10**9, "--keep-minutes", 0)
    home.settings("\n".join(result["recommendation"]["config_toml"]))
    assert (load().settings.trim, load().problems) == (("auto", 0), [])
    assert result["projection"]["as_is_usd"] > 0 and len(result["policies"]) == 9
