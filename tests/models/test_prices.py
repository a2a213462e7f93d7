import genai_prices
import pytest

from harness.core.trace import Usage
from harness.models.endpoints import price_of
from harness.models.providers import ALIASES


@pytest.mark.parametrize("model_id", [*ALIASES.values(), "claude-sonnet-4-5", "gpt-5"])
@pytest.mark.parametrize("cached", [0, 5_000, 96_000, 96_001, 300_000])
def test_a_cost_is_what_genai_prices_would_charge(model_id, cached):
    usage = Usage(
        input_tokens=1_000, output_tokens=500, cache_read_tokens=cached, cache_write_tokens=3_000
    )
    theirs = genai_prices.Usage(**usage.model_dump() | {"input_tokens": usage.all_input_tokens})
    expected = genai_prices.calc_price(theirs, model_id).total_price
    assert price_of(model_id).cost(usage) == pytest.approx(float(expected))


@pytest.mark.parametrize("model_id", ["smollm2", "claude-unheard-of", ""])
def test_an_unknown_price_is_none(model_id):
    assert price_of(model_id) is None


@pytest.mark.parametrize("model_id", ["claude-sonnet-4-5", "gpt-5"])
@pytest.mark.parametrize("kind", ["input_tokens", "cache_read_tokens", "cache_write_tokens"])
@pytest.mark.parametrize("sent", [10, 200_000, 250_000])
def test_no_request_costs_more_than_its_reservation(model_id, kind, sent):
    price = price_of(model_id)
    most = price.most(Usage(input_tokens=250_000, output_tokens=500))
    assert price.cost(Usage(output_tokens=500, **{kind: sent})) <= most
