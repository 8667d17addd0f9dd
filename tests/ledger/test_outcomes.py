import pytest

from cachehooks.ledger.outcomes import action_outcomes
from tests.support.sessions import BOOK, large, ledger_of


def outcome(home, session, action, then, **tokens):
    stored = {"format": 1, "action": action, "at": 1.0, "after_call": session.last_id, "model": session.model}
    home.write(home.state / "receipts" / session.path.stem / "1.json", {**stored, "context_tokens": 1, **tokens})
    then(session)
    (row,) = action_outcomes(ledger_of(session), BOOK)
    return row.saved_usd


def test_a_cold_trim_saves_a_write_and_then_reads(home):
    saved = outcome(home, large(home), "trim", lambda s: s.wait(7200).compact().turn(100_100).turn(5))
    assert saved == pytest.approx(200_000 * (8 + 0.2) / 1e6)


def test_a_warm_trim_pays_for_its_break(home):
    saved = outcome(home, large(home), "trim", lambda s: s.compact().turn(70_100, 30_000))
    assert saved == pytest.approx((200_000 * 8 - 270_000 * 7.8) / 1e6)


def test_a_ping_pays_only_if_someone_came_back(home):
    assert outcome(home, large(home), "ping", lambda s: None, read_tokens=300_000) == pytest.approx(-0.06)
    saved = outcome(home, large(home), "ping", lambda s: s.wait(5000).turn(5), read_tokens=300_000)
    assert saved == pytest.approx(2.34 - 0.06)
