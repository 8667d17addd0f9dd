"""Sums calls in groups that share a day and rates, whatever the prices, so that each group is priced once."""

from __future__ import annotations

from collections import defaultdict
from functools import cache

from msgspec import Struct

from cachehooks.pricing.book import RateKey, rate_key
from cachehooks.text import local_time
from cachehooks.transcript.calls import Call

LONG_CONTEXT_TOKENS = 100_000
QUARTER_HOUR = 900  # every time zone's midnight falls on one


class TokenSums(Struct, array_like=True, frozen=True, gc=False):
    calls: int = 0
    input: int = 0
    write: int = 0
    write_1h: int = 0
    read: int = 0
    output: int = 0
    long_read: int = 0  # the part of each read beyond LONG_CONTEXT_TOKENS


class CallGroup(Struct, array_like=True, gc=False):
    key: RateKey
    is_sidechain: bool
    is_side_pass: bool  # billed, but no call of its own
    first_at: float
    last_at: float
    sums: TokenSums

    @property
    def is_one_day(self) -> bool:
        """It may have been summed in another time zone."""
        return day_of(self.first_at) == day_of(self.last_at)


NO_TOKENS = TokenSums()


@cache
def _day(quarter_hour: float) -> str:
    return local_time(quarter_hour * QUARTER_HOUR, "%Y-%m-%d") if quarter_hour else "undated"


def day_of(moment: float) -> str:
    return _day(moment // QUARTER_HOUR)


def sum_tokens(calls: list[Call]) -> TokenSums:
    fresh = write = write_1h = read = output = long_read = 0
    for call in calls:
        fresh += call.input
        write += call.write
        write_1h += call.write_1h
        read += call.read
        output += call.output
        if call.read > LONG_CONTEXT_TOKENS:
            long_read += call.read - LONG_CONTEXT_TOKENS
    return TokenSums(len(calls), fresh, write, write_1h, read, output, long_read) if calls else NO_TOKENS


def group_calls(calls: list[Call]) -> list[CallGroup]:
    members: dict[tuple[RateKey, bool, bool, str], list[Call]] = defaultdict(list)
    for call in calls:
        day, is_sidechain = _day(call.at // QUARTER_HOUR), call.thread != ""
        members[rate_key(call), is_sidechain, False, day].append(call)
        for side in call.side_passes:
            members[rate_key(side), is_sidechain, True, day].append(side)
    groups = []
    for (key, is_sidechain, is_side_pass, _), alike in members.items():
        moments = [call.at for call in alike]
        groups.append(CallGroup(key, is_sidechain, is_side_pass, min(moments), max(moments), sum_tokens(alike)))
    return groups
