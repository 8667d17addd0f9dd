"""What is known about the client process that has a session open."""

from __future__ import annotations

import msgspec

from cachehooks.live.notes import SessionNotes
from cachehooks.system.files import list_folder, read_object, write_object
from cachehooks.system.paths import state_path
from cachehooks.system.processes import is_running


class Forecast(msgspec.Struct):
    """How the request after a resume is expected to go."""

    after_call: str = ""
    breakers: list[str] = []
    sure: bool = False


class Start(msgspec.Struct):
    session_id: str = ""
    transcript: str = ""
    parent_transcript: str = ""  # stands in until a fork has written its own
    project: str = ""
    host: str = ""
    version: str = ""
    client: str = ""  # see processes.identify
    bridged: bool = False  # the hooks module has spoken; under some hosts it loads only after SessionStart
    idle_compaction: bool = True
    compacted_after: str = ""  # a call; the transcript shows a compaction only some time after it
    forecast: Forecast = msgspec.field(default_factory=Forecast)


def read_start(notes: SessionNotes) -> Start:
    try:
        start = msgspec.convert(read_object(notes.facts.start_path), Start)
    except msgspec.ValidationError:
        return Start()
    start.bridged = notes.facts.bridged[start.client.partition(":")[0] or 0].is_set()
    return start


def write_start(notes: SessionNotes, start: Start) -> None:
    write_object(notes.facts.start_path, msgspec.to_builtins(start))


def is_open(notes: SessionNotes, start: Start) -> bool:
    """Without a process id from the client, a session counts as open until its SessionEnd."""
    ended = notes.memos.ended_by.is_set() and notes.memos.ended_by.read() == start.client
    return bool(start.session_id) and not ended and (not start.client or is_running(start.client))


def every_start() -> list[Start]:
    starts = (read_start(SessionNotes(name)) for name in list_folder(state_path("sessions")))
    return [start for start in starts if start.session_id]
