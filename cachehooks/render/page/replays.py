"""Replays the history for the page: once to compare the policies, and each session under the recommendation."""

from __future__ import annotations

from collections import defaultdict
from copy import copy

from cachehooks.ledger.load import Ledger
from cachehooks.ledger.transcript import Transcript
from cachehooks.pricing.book import PriceBook
from cachehooks.render.page.figures import PolicyFigures, Replayed, SessionSaving, Shortening, steps
from cachehooks.render.page.policies import policy_figures, why_not_compared
from cachehooks.render.policies import projection_sentence
from cachehooks.whatif.compare import compare_policies
from cachehooks.whatif.courses import Course, courses
from cachehooks.whatif.growth import fit_growth, project_session
from cachehooks.whatif.policies import Parameters


def _replayed(course: Course) -> Replayed:
    number_after = {point.call_id: number + 1 for number, point in enumerate(course.points, 1)}
    return Replayed(
        usd=sum(point.usd for point in course.points),
        micro_usd=[round(point.usd * 1e6) for point in course.points],
        context=steps([point.context for point in course.points]),
        shortenings=[
            Shortening(taken.action.kind == "compact", number_after.get(call_id, 1), taken.mid_turn)
            for call_id, taken in course.actions
            if taken.action.kind != "ping"
        ],
    )


class Replays:
    def __init__(self, ledger: Ledger, book: PriceBook, parameters: Parameters) -> None:
        # The copies keep these misses when --rule study gives the ledger others.
        self._ledger = ledger._replace(transcripts=[copy(t) for t in ledger.transcripts if not t.is_export])
        self._book, self._parameters, self._left_out = book, parameters, ledger.calls - self._ledger.calls
        self._whatif = compare_policies(self._ledger, book, parameters)
        self._obstacle = why_not_compared(self._whatif, self._ledger.calls)
        self._sessions = defaultdict[str, list[Transcript]](list)
        for transcript in self._ledger.transcripts:
            self._sessions[transcript.session_id].append(transcript)

    def threads(self, session_id: str) -> dict[str, Replayed]:
        """By the id of each thread's first call."""
        policies = self._whatif.recommendation.policies
        return {
            course.points[0].call_id: _replayed(course)
            for transcript in ([] if self._obstacle else self._sessions[session_id])
            for course in courses(transcript, policies, self._book, self._parameters)
        }

    def next_turns(self, session_id: str) -> str:
        session = self._ledger._replace(transcripts=self._sessions[session_id])
        return projection_sentence(project_session(session, self._book, session_id))

    def figures(self, savings: list[SessionSaving]) -> PolicyFigures:
        growth = fit_growth(self._ledger, self._book)
        return policy_figures(self._whatif, self._obstacle, self._left_out, growth, savings)
