"""What is known about the client process that has a session open."""

from __future__ import annotations

import msgspec

from cachehooks.live.notes import SessionNotes
from cachehooks.system.files import list_folder, read_object, write_object
from cachehooks.system.host import UNATTENDED
from cachehooks.system.paths import state_path
from cachehooks.system.processes import is_running
from cachehooks.transcript.calls import TTL_5M


class Forecast(msgspec.Struct):
    """How the request after a resume is expected to go."""

    after_call: str = ""
    breakers: list[str] = []
    sure: bool = False
    model: str = ""  # if it is not that of the call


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
    caching_is_off: bool = False
    summary_ttl: int = TTL_5M
    effort_is_pinned: bool = False
    compacted_after: str = ""  # a call; the transcript shows a compaction only some time after it
    forecast: Forecast = msgspec.field(default_factory=Forecast)
    others: list[Start] = []  # clients that had the session open already

    @property
    def pid(self) -> str:
        return self.client.partition(":")[0] or "0"


def _starts(notes: SessionNotes) -> list[Start]:
    """The latest first."""
    try:
        latest = msgspec.convert(read_object(notes.facts.start_path), Start)
    except msgspec.ValidationError:
        latest = Start()
    starts, latest.others = [latest, *latest.others], []
    return starts


def read_start(notes: SessionNotes) -> Start:
    """That of the latest client in which a person still has the session open; without one, the latest."""
    starts = _starts(notes)
    attended = (start for start in starts if start.host != UNATTENDED and is_open(notes, start))
    start = next(attended, starts[0]) if len(starts) > 1 else starts[0]
    start.bridged = notes.facts.bridged[start.pid].is_set()
    return start


def write_start(notes: SessionNotes, start: Start) -> None:
    others = [other for other in _starts(notes) if other.client not in ("", start.client) and is_open(notes, other)]
    notes.facts.ended[start.client].drop()
    write_object(notes.facts.start_path, msgspec.to_builtins(msgspec.structs.replace(start, others=others)))


def is_open(notes: SessionNotes, start: Start) -> bool:
    """Without a process id from the client, a session counts as open until its SessionEnd."""
    if not start.session_id or notes.facts.ended[start.client].is_set():
        return False
    return not start.client or is_running(start.client)


def every_start() -> list[Start]:
    starts = (read_start(SessionNotes(name)) for name in list_folder(state_path("sessions")))
    return [start for start in starts if start.session_id]
