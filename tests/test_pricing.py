import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachehooks.pricing.book import PriceBook
from cachehooks.settings.schema import Price, Settings
from cachehooks.transcript.calls import FAST
from tests.support.sessions import BOOK

counts = st.tuples(*[st.integers(0, 10**7)] * 5)


@pytest.mark.parametrize(
    "model",
    [
        "claude-opus-5-6[1m]",
        "claude-opus-5-6-20261101",
        "us.anthropic.claude-opus-5-6-20261101-v1:0",
        "claude-opus-5-6@20261101",
        "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-5-6-v1",
    ],
)
def test_wrappers_come_off(model):
    assert BOOK.rates(model) == (4, 5, 8, 0.2, 20)


def test_no_price_is_guessed():
    assert [BOOK.rates(model) for model in ("claude-opus-5-7", "claude-opus", "gpt-5")] == [None] * 3
    assert BOOK.rates("claude-sonnet-4-5", marks=FAST) is None


def test_the_long_context_tier():
    assert [BOOK.rates("claude-haiku-5-5", context).input for context in (100_000, 100_001)] == [0.1, 0.5]


def test_overrides_and_the_multiplier():
    book = PriceBook(Settings(prices={"My-Model": Price(input=2, output=6, read=0.5)}, price_multiplier=0.5))
    assert book.rates("my-model") == (1, 1.25, 2, 0.25, 3)
    assert book.rates("claude-opus-5-6").input == 2


@given(counts, counts)
def test_pricing_a_sum_equals_summing_prices(first, second):
    rates = BOOK.rates("claude-fable-5-2")
    assert rates.cost(*map(sum, zip(first, second))) == pytest.approx(rates.cost(*first) + rates.cost(*second))
