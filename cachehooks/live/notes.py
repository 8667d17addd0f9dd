"""Every note that is kept about one session."""

from __future__ import annotations

import os

from cachehooks.state.notes import Flag, Flags, Note
from cachehooks.system import files
from cachehooks.system.paths import safe_name, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cachehooks.live.shapes import (
        Away,
        Carried,
        Compacting,
        Done,
        ModelSwitch,
        ResumeNotice,
        Rewind,
        SideRequest,
        Switches,
        Trimmed,
    )

NOT_ASKED = -1.0


class Facts:
    """What only the hooks have seen. A change here outdates the outlook."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.start_path = os.path.join(folder, "start")  # see start.py
        self.transcript = Note(folder, "start", "transcript", "")
        self.bridged = Flags(folder, "bridge")  # by the client's process id
        self.ended = Flags(folder, "ended")  # by the client's identity
        self.quiet = Flag(folder, "quiet")
        self.keep_until = Note(folder, "keep", "until", NOT_ASKED)
        self.away: Note[Away] = Note(folder, "away", "away", {"gap": "", "until": 0})
        self.awaits_background = Flag(folder, "background")
        self.done: Note[Done] = Note(folder, "done", "done", {"gap": "", "pings": 0, "pinged_after": 0, "failed": []})
        self.rewind: Note[Rewind] = Note(folder, "rewind", "rewind", {"gap": "", "end": 0})
        self.maybe_rewound = Flags(folder, "maybe-rewound")  # by gap
        self.side_request: Note[SideRequest] = Note(folder, "side", "side", {"gap": "", "after": 0, "is_sure": False})
        self.model: Note[ModelSwitch] = Note(folder, "model", "model", {"gap": "", "at": 0, "old": "", "new": ""})
        self.trimmed: Note[Trimmed] = Note(folder, "trimmed", "trimmed", {"after_call": "", "context": 0})
        self.turn_ended = Flag(folder, "turn-ended")  # though the transcript shows it unfinished
        self.ignored_alerts = Flags(folder, "ignored")


class Memos:
    """What is under way, and what was already said or done."""

    def __init__(self, folder: str) -> None:
        self.active = Note(folder, "active", "gap", "")  # a prompt or a compaction is on its way in this gap
        self.timer = Note(folder, "timer", "process", "")
        self.timer_version = Note(folder, "timer-version", "version", "")
        self.has_schedules = Flag(folder, "has-schedules")
        self.switches: Note[Switches] = Note(
            folder, "switches", "switches", {"call": "", "stamps": [], "sent": {}, "seen": {}, "deferred": []}
        )
        self.carried: Note[Carried] = Note(folder, "carried", "carried", {"call": "", "floor": 0, "tokens": 0})
        self.own_compaction = Flag(folder, "own-compaction")  # which the bridge reports
        self.suggested_compact = Flag(folder, "suggested-compact")
        self.test_alert = Flag(folder, "test-alert")
        self.started_actions = Flags(folder, "action")

        self.guarded = Flags(folder, "guarded")
        self.rung = Flags(folder, "rung")
        self.alerted = Flags(folder, "alerted")  # by the ordinary hook
        self.shown = Flags(folder, "shown")  # by the bridge
        self.heads_up = Flags(folder, "heads-up")
        self.heads_up_usd = Note(folder, "told-usd", "usd", 0.0)
        self.heads_up_tokens = Note(folder, "told-tokens", "tokens", 0.0)
        self.told_misses = Flags(folder, "miss")
        self.told_broken_caching = Flag(folder, "broken-caching")
        self.told_complaints = Flags(folder, "complaint")
        self.resume_notice: Note[ResumeNotice] = Note(
            folder, "resume", "notice", {"after_call": "", "predicted": "", "changed": ""}
        )
        self.trim_outcome = Note(folder, "compaction", "outcome", "")
        self.compacting: Note[Compacting] = Note(folder, "compacting", "compacting", {"context": 0, "is_warm": False})
        self.pending_message = Note(folder, "pending", "message", "")

        self.installer = Note(folder, "installer", "process", "")
        self.deferred_start: Note[dict[str, object]] = Note(folder, "deferred-start", "payload", {})
        self.install_failure = Note(folder, "install-failed", "message", "")
        self.told_install_failure = Flag(folder, "install-failure-told")


class SessionNotes:
    def __init__(self, session_id: str) -> None:
        self.id = session_id
        self.folder = state_path("sessions", safe_name(session_id))
        self.outlook_path = os.path.join(self.folder, "outlook.json")
        self.tick_path = os.path.join(self.folder, "watched", "tick")
        self.facts = Facts(os.path.join(self.folder, "facts"))
        self.memos = Memos(os.path.join(self.folder, "memos"))

    def end_turn(self) -> None:
        self.memos.active.drop()
        self.facts.turn_ended.claim()

    def ring(self) -> None:
        """Makes the client run the FileChanged hook."""
        files.write_whole(self.tick_path, os.urandom(8).hex().encode())
