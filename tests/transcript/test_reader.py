import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachehooks.demo.builder import TranscriptBuilder
from cachehooks.ledger.tally import tally_ledger, usage_of
from cachehooks.transcript import lines
from cachehooks.transcript.scan import Scan
from tests.support.sessions import BOOK, ledger_of, misses_of, synthetic


def scan(data):
    result = Scan()
    result.read(io.BytesIO(data))
    return result


def encode(rows, **options):
    return "".join(json.dumps(row, **options) + "\n" for row in rows).encode()


def usages(result):
    return [(call.id, call.input, call.write, call.read, call.output) for call in result.calls]


@pytest.fixture
def sample(tmp_path):
    session = TranscriptBuilder(tmp_path / "s.jsonl").prompt("привет 你好").call(1000, tool="Read")
    return session.tool_result().call(200, output=50).wait(5).turn(30)


def test_a_call_counts_once_with_its_fullest_row(sample):
    zeroed = json.loads(json.dumps(sample.rows[2]))
    zeroed["message"]["usage"].update(
        input_tokens=0, output_tokens=0, cache_creation_input_tokens=0, cache_read_input_tokens=0
    )
    embedded = {"type": "progress", "data": {"message": {**sample.rows[2], "message": {"id": "other", "usage": {}}}}}
    synthetic(sample, "API Error", isApiErrorMessage=True)
    calls = scan(encode([*sample.rows, zeroed, embedded])).calls
    assert [(call.write, call.output) for call in calls] == [(1000, 100), (200, 50), (30, 100)]


def test_an_advisor_counts_in_totals_but_not_in_the_context(home):
    def one_pass(kind, read, write, **more):
        return {"type": kind, "cache_read_input_tokens": read, "cache_creation_input_tokens": write, **more}

    advisor = one_pass("advisor_message", 0, 0, input_tokens=1_000_000, model="claude-fable-5-2")
    passes = [one_pass("message", 50_000, 100), advisor, one_pass("message", 50_100, 900)]
    session = home.new_session().turn(50_000).turn(1000, 100_100, usage={"iterations": passes}).turn(10, 51_000)
    ledger = ledger_of(session)
    assert ledger.transcripts[0].calls[1].context == 51_000
    assert misses_of(session) == []
    totals = usage_of(tally_ledger(ledger, BOOK))
    assert (totals.calls, totals.input_tokens) == (3, 1_000_006)
    assert totals.cost_usd > 8


def test_interleaved_sidechains_have_caches_of_their_own(home):
    session = home.new_session().turn(80_000)
    for name in "ab":
        session.prompt(isSidechain=True, parentUuid=None, uuid=name).call(40_000, 0, isSidechain=True, parentUuid=name)
    assert misses_of(session.turn(100, 80_000)) == []


FORMS = {
    "CRLF": lambda rows: encode(rows).replace(b"\n", b"\r\n"),
    "BOM": lambda rows: b"\xef\xbb\xbf" + encode(rows),
    "blank lines": lambda rows: b"\n" + encode(rows).replace(b"\n", b"\n \n"),
    "raw UTF-8": lambda rows: encode(rows, ensure_ascii=False),
    "reordered and spaced": lambda rows: encode(rows, sort_keys=True, separators=(" , ", " : ")),
    "no last newline": lambda rows: encode(rows).rstrip(),
    "lone surrogates": lambda rows: encode(rows).replace(b"Done.", b"\\ud83d").replace(b"Please", b"\\udc00"),
    "invalid UTF-8": lambda rows: encode(rows).replace(b"Please", b"\xff\xfe"),
    "new row types": lambda rows: encode([{"type": "novel", "message": 5, "timestamp": [], "id": 3}, *rows]),
}


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_have_them_give_the_same_calls(sample, form):
    result = scan(FORMS[form](sample.rows))
    assert result.calls == scan(encode(sample.rows)).calls
    assert not result.unreadable and not result.unfinished


def test_a_line_over_the_limit_is_reported_and_the_rest_is_read(sample, monkeypatch):
    for module in ("lines", "scan"):
        monkeypatch.setattr(f"cachehooks.transcript.{module}.MAX_LINE_BYTES", 2000)
    result = scan(encode([{"type": "user", "text": "x" * 9000}, *sample.rows]))
    assert len(result.calls) == 3 and result.unreadable == [0]


@given(st.data())
def test_reading_in_two_parts_equals_reading_at_once(sample, data):
    whole = encode(sample.rows)
    result = scan(whole[: data.draw(st.integers(0, len(whole)))])
    result.read(io.BytesIO(whole))
    assert result.calls == scan(whole).calls
    assert not result.unreadable


@given(st.data())
def test_duplicated_rows_change_no_total(sample, data):
    extra = data.draw(st.lists(st.sampled_from(sample.rows), max_size=10))
    assert usages(scan(encode(sample.rows + extra))) == usages(scan(encode(sample.rows)))


@given(st.data())
def test_a_truncated_row_is_always_reported(sample, data):
    rows = encode(sample.rows).splitlines()
    victim = data.draw(st.integers(0, len(rows) - 1))
    rows[victim] = rows[victim][: data.draw(st.integers(1, len(rows[victim]) - 1))]
    assert len(scan(b"\n".join(rows) + b"\n").unreadable) == 1


def paths(value, at=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [found for key, child in children for found in [(*at, key), *paths(child, (*at, key))]]


@pytest.mark.parametrize("wrong", [[], [[1]], {}, {"a": 1}, 1.5, -1, 10**30, True], ids=str)
def test_a_wrongly_typed_field_changes_no_total_unless_it_is_reported(sample, wrong):
    for *parents, key in paths(sample.rows):
        target = rows = json.loads(json.dumps(sample.rows))
        for parent in parents:
            target = target[parent]
        target[key] = wrong
        result = scan(encode(rows))
        assert result.unreadable or usages(result) == usages(scan(encode(sample.rows))), (parents, key)


@pytest.mark.parametrize("depth", [100, 5_000, 200_000])
def test_deep_nesting_neither_crashes_nor_goes_unnoticed(sample, depth):
    result = scan(encode(sample.rows).replace(b'"input": {}', b'"input": ' + b"[" * depth + b"]" * depth))
    assert result.unreadable or usages(result) == usages(scan(encode(sample.rows)))


@given(st.lists(st.text("ab ", max_size=12), max_size=30), st.integers(1, 20))
def test_lines_backwards_finds_each_matching_line(tmp_path, monkeypatch, texts, buffer):
    monkeypatch.setattr(lines, "BUFFER_BYTES", buffer)
    data = "\n".join(texts).encode()
    (tmp_path / "f").write_bytes(data)
    found = list(lines.lines_backwards(str(tmp_path / "f"), b"ab"))[::-1]
    assert [line.decode().rstrip("\n") for _, line in found] == [text for text in texts if "ab" in text]
    numbers = lines.line_numbers(str(tmp_path / "f"), [offset for offset, _ in found])
    assert numbers == [n for n, text in enumerate(texts, 1) if "ab" in text]
