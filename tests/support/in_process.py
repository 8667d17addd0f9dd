"""Calls the event handlers and the timer in this process, on a clock that the test moves."""

import json
import os

from cachehooks.events import dispatch
from cachehooks.events.event import Event
from cachehooks.live import notify, timer, watchdog
from cachehooks.live.current import current_outlook
from cachehooks.live.notes import SessionNotes
from cachehooks.live.start import read_start


def be_the_client(monkeypatch, home, version="2.1.358"):
    home.write(home.state / "welcomed", "")
    monkeypatch.setattr(watchdog, "start_detached", lambda command: 0)
    monkeypatch.setattr(notify, "notify_desktop", lambda session, body: False)
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(home.project))
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
    monkeypatch.setenv("AI_AGENT", f"claude-code_{version.replace('.', '-')}_harness")


class Bridge:
    """One session, as the client and hooks/register.js talk to it. The time is that of its transcript."""

    def __init__(self, session, source="startup"):
        self.session, self.notes = session, SessionNotes(session.path.stem)
        self.ask("BridgeHello")
        self.notice = self.ask("SessionStart", source=source).get("systemMessage", "")

    def ask(self, name, **fields):
        path = self.session.save().path
        payload = {"session_id": path.stem, "transcript_path": str(path), "hook_event_name": name, **fields}
        event = Event(json.dumps({"cachehooks_bridge": "", **payload}).encode(), self.session.now)
        return json.loads(json.dumps(dispatch.handle(event)))

    def outlook(self):
        return current_outlook(self.notes, str(self.session.save().path), self.session.now, exact=True)

    def timer_wants_an_action(self):
        self.session.save()
        return timer.look(self.notes, read_start(self.notes), self.session.now)

    def tick(self):
        return self.ask("BridgeTick", file_path=self.notes.tick_path)["effects"]

    def compact(self, effect, rows=None):
        rows = [row.get("uuid") for row in self.session.rows] if rows is None else rows
        return self.ask("BridgeCompact", order=effect["order"], agent=effect["order"]["agent"], rows=rows)

    def spent(self, effect, failed=False, **usage):
        return self.ask("BridgeSpent", order=effect["order"], usage=usage, failed=failed).get("effects", [])
