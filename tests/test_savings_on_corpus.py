"""The savings that the manual and the README claim."""

import re

from benchmarks.policies import table
from tests.support.plugin import REPO


def test_the_recommendation_saves_what_is_claimed(home, corpus):
    rows = table(str(corpus))
    assert "\n".join(rows) in (REPO / "docs/policies.md").read_text("utf-8")
    overall, _, long, beyond = re.findall(r"([\d.]+)%", rows[-1])
    compactions, mid_turn = map(int, re.findall(r"\d+", rows[-1])[-2:])
    assert float(overall) >= 10.5 and float(long) >= 39 and float(beyond) >= 17 and mid_turn <= compactions / 3
    assert all(f"{figure}%" in (REPO / "README.md").read_text("utf-8") for figure in (overall, long, beyond))
