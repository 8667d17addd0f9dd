import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachehooks.cache.prefix import compare_requests
from cachehooks.transcript.requests import RequestLog
from tests.support.sessions import TOOLS, log_request, misses_of

MARK = {"cache_control": {"type": "ephemeral"}}
REPLY = {"role": "assistant", "content": "ok"}


def text(words, **more):
    return {"type": "text", "text": words, **more}


def user(*blocks):
    return {"role": "user", "content": [text(block) if isinstance(block, str) else block for block in blocks]}


def result(words):
    return {"type": "tool_result", "tool_use_id": "t1", "content": words}


def reminder(words):
    return (
        f"<system-reminder>\nContents of /app/CLAUDE.md (project instructions):\n\n# Rules\n{words}\n</system-reminder>"
    )


BASE = [user(reminder("Be brief."), "hello there"), REPLY, user(result("a long result"))]


def changes(home, before=None, **after):
    session = home.new_session()
    ids = [log_request(session, **{"messages": BASE, **sent}) for sent in (before or {}, after)]
    log = RequestLog(str(session.save().path))
    return [(change.layer, str(change)) for change in compare_requests(*map(log.request, ids))]


def test_what_is_no_part_of_the_prefix(home):
    assert changes(home, messages=[*BASE, REPLY, user("more")], max_tokens=5) == []
    assert changes(home, tools=[{**TOOLS[0], **MARK}, {"name": "late", "defer_loading": True}, TOOLS[1]]) == []
    assert changes(home, system=[text("x-anthropic-billing-header: 1"), text("You help.", **MARK)]) == []
    assert changes(home, {"messages": [user(text("hi", **MARK))]}, messages=[{"role": "user", "content": "hi"}]) == []
    assert changes(home, messages=[*BASE[:2], user(result([text("a long result")]), "and more")]) == []


@pytest.mark.parametrize(
    ("after", "layer", "words"),
    [
        ({"model": "claude-fable-5-2", "tools": []}, "model", "changed from claude-opus-5-6 to claude-fable-5-2"),
        ({"output_config": {"effort": "low"}}, "params", "effort changed"),
        ({"tools": [*TOOLS, {"name": "New"}], "system": "x"}, "tools", "New was added"),
        ({"tools": TOOLS[:1]}, "tools", "Edit was removed"),
        ({"tools": TOOLS[::-1]}, "tools", "Edit was reordered"),
        ({"tools": [TOOLS[0], {**TOOLS[1], "description": "x"}]}, "tools", "Edit has a changed description"),
        ({"tools": [TOOLS[0], {**TOOLS[1], "input_schema": {}}]}, "tools", "Edit has a changed schema"),
        ({"system": "You help.\ngitStatus: x\nM a.py"}, "system", "git status changed"),
        ({"system": [text("You"), text("help.")]}, "system", "split or merged"),
        ({"system": [text("You help."), text("More.")]}, "system", "system block 2 was added"),
        ({"messages": [user(reminder("Be kind."), "hello there"), *BASE[1:]]}, "messages", "CLAUDE.md changed"),
        ({"messages": [user(reminder("Be brief."), "hello", "there"), *BASE[1:]]}, "messages", "split or merged"),
        ({"messages": [*BASE[:2], user(result("cleared"))]}, "messages", "tool result in message 3 (user) was cleared"),
        ({"messages": [BASE[0], {**REPLY, "content": "no"}, BASE[2]]}, "messages", "message 2 (assistant) changed"),
        ({"messages": BASE[:1]}, "messages", "was removed"),
    ],
)
def test_the_first_change_is_named(home, after, layer, words):
    first = changes(home, **after)[0]
    assert first[0] == layer and words in first[1]


def missed_session(home, **after):
    session = home.new_session().prompt()
    session.call(100_000, requestRef=log_request(session, BASE)).prompt()
    return session.call(100_000, 0, requestRef=log_request(session, [*BASE, REPLY, user("more")], **after))


def test_misses_take_their_cause_from_the_requests(home):
    assert misses_of(missed_session(home, tools=TOOLS[:1]))[0]["evidence"] == "tool Edit was removed"
    assert misses_of(missed_session(home, thinking={"type": "off"}))[0]["cause"] == "params_changed"
    session = missed_session(home)
    assert misses_of(session)[0]["cause"] == "server"
    diff = home.json("diff", session.path, "--call", session.last_id)
    assert (diff["verdict"], diff["basis"], diff["cause"]) == ("unknown", "requests", "server")


def test_two_sessions_are_compared_by_their_first_requests(home):
    first, second = missed_session(home).save(), home.new_session().prompt()
    second.call(100, requestRef=log_request(second, BASE, system="You help.\n# Language\nFrench")).save()
    diff = home.json("diff", first.path, second.path, "--full")
    assert (diff["verdict"], diff["changes"][0]["name"]) == ("broken", "language")
    assert "+French" in diff["changes"][0]["diff"]


@pytest.mark.parametrize("field", ["tail", "keep", "params", "shape", "shapeHash"])
@pytest.mark.parametrize("value", [None, 7.5, {"new": "shape"}])
def test_rows_of_another_shape_give_no_verdict_of_their_own(home, field, value):
    session = missed_session(home)
    for row in session.rows:
        if field in row:
            row[field] = value
    assert misses_of(session)[0]["cause"] == "unknown"


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 3)), min_size=1, max_size=8), st.integers(0, 9))
def test_a_chain_of_requests_is_rebuilt(home, edits, start):
    session, expected = home.new_session(), []
    for number, (keep, added) in enumerate(edits):
        keep, tail = min(keep, len(expected)), [f"h{number}.{n}" for n in range(added)]
        expected = expected[:keep] + tail
        row = {"id": f"r{number}", "base": f"r{number - 1}", "keep": keep, "tail": tail, "shapeHash": "", "params": {}}
        session.rows.append({"type": "api-request", **row})
    assert RequestLog(str(session.save().path)).hashes(f"r{len(edits) - 1}", start) == expected[start:]
