"""Ready-made sessions, and short ways to read them."""

import hashlib
import json
import time
import uuid

from cachehooks.cache.clock import read_clock
from cachehooks.ledger.listings import miss_rows
from cachehooks.ledger.load import load_ledger
from cachehooks.pricing.book import PriceBook
from cachehooks.settings.schema import Settings
from cachehooks.system.json_text import fields_of
from cachehooks.text import utc_time
from cachehooks.transcript.tail import read_tail

BOOK = PriceBook(Settings())
TOOLS = [{"name": name, "description": f"{name}s.", "input_schema": {"type": "object"}} for name in ("Read", "Edit")]


def large(home, idle=0, context=300_000, **options):
    """A 30k prefix and then one large turn, `idle` seconds ago."""
    return home.new_session(idle + 10, **options).turn(30_000).wait(10).turn(context - 30_000).save()


def with_results(home, count, size=10_000, session=None, **options):
    """One turn that reads `count` files of `size` tokens each, at 2.4 characters a token."""
    session = session or home.new_session(10 * 3600, **options)
    session.turn(10 if session.rows else 30_000, output=0, tool="Read")
    for left in reversed(range(count)):
        session.tool_result("x" * int(2.4 * size)).call(size, output=0, tool="Read" if left else "")
    return session


def long_turn(home, calls=300, size=2_000, session=None, **fields):
    session = session or home.new_session(10 * 3600)
    session.prompt(**fields).call(30_000 * (not session.cached), tool="Read", **fields)
    for _ in range(calls):
        session.wait(5).tool_result("x" * int(2.4 * size), **fields).call(size, tool="Read", **fields)
    return session


def clock_of(session):
    return read_clock(read_tail(str(session.save().path)), time.time())


def ledger_of(*sessions):
    return load_ledger([str(session.save().path) for session in sessions])


def misses_of(*sessions):
    return list(map(fields_of, miss_rows(ledger_of(*sessions), BOOK)))


def synthetic(session, text, **fields):
    usage = {"input_tokens": 0, "output_tokens": 0}
    message = {"id": "synthetic", "model": "<synthetic>", "content": [{"type": "text", "text": text}], "usage": usage}
    return session.row("assistant", message=message, **fields)


def log_request(session, messages, system="You help.", tools=TOOLS, **params):
    """Writes request rows as the client does, with no blob for a reply. Returns the request's id."""

    def digest(value):
        return hashlib.sha256(json.dumps(value).encode()).hexdigest()

    stamp = {"timestamp": utc_time(session.now)}
    shape = {"system": [{"type": "text", "text": system}] if isinstance(system, str) else system, "tools": tools}
    session.rows.append({"type": "api-request-shape", "shapeHash": digest(shape), "shape": shape, **stamp})
    for message in messages:
        if message["role"] != "assistant":
            session.rows.append({"type": "api-request-blob", "hash": digest(message), "message": message, **stamp})
    sent = {"id": str(uuid.uuid4()), "shapeHash": digest(shape), "params": {"model": session.model, **params}}
    session.rows.append({"type": "api-request", **sent, "keep": 0, "tail": list(map(digest, messages)), **stamp})
    return sent["id"]


def study_session(home, prunes=2):
    """Calls 306 to 309, 432 and 433 of the study's section 2.3, with filler between, and optionally two more prunes."""
    session = home.new_session(20 * 3600, model="claude-opus-5", version="2.1.266")

    def call(fresh, write, read, gap=20):
        session.wait(gap).tool_result().call(write, read, tool="Read", usage={"input_tokens": fresh})

    session.turn(34_296, 49_043, tool="Read")
    call(2, 662_532, None)
    call(32, 517, 745_871)
    session.wait(8 * 3600 + 1285).prompt().call(705_032, 42_113, tool="Read")
    call(32, 3_638, 747_145, gap=47)
    call(2, 618_703, 47_638, gap=25)
    call(2, 178_572, None)
    call(2, 306, 844_913, gap=1800)
    call(2, 714_875, 47_638, gap=19)
    for write in (810_000, 830_457)[: prunes - 2]:
        call(2, write + 47_638 + 83_000 - session.cached, None, gap=900)
        call(2, write, 47_638)
    return session
