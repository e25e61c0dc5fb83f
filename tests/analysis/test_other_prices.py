"""Other makers' models, which users reach through a gateway."""

from datetime import datetime

import pytest

from brimful.analysis.cost.prices import Prices
from brimful.demo.writer import Writer
from brimful.model.request import Request
from brimful.settings import PriceOverride
from tests.helpers import report_of, run_json


def input_price(model, when="2026-12-01T12:00Z", context=1_000, overrides=None):
    time = datetime.fromisoformat(when).timestamp()
    request = Request(id="", key="", model=model, time=time, context=context, reply=0, input=10**6)
    return Prices(overrides or {}).usd(request)


def test_a_model_is_found_under_its_usual_spellings_and_no_other():
    assert input_price("GLM-5.4") == input_price("glm-5.4[1m]") == pytest.approx(1.4)
    assert input_price("glm-5.4-20261101") == pytest.approx(1.4)
    assert input_price("qwen/qwen3-coder") > 0
    assert input_price("glm-5.4:cloud") is None and input_price("glm-5.99") is None
    assert input_price("glm-5.4", overrides={"glm-5.4": PriceOverride(input=9)}) == pytest.approx(9)


def test_prices_follow_the_date_the_hour_and_the_size():
    assert input_price("deepseek-v4-pro", "2026-08-01T12:00Z") == pytest.approx(0.435)
    assert input_price("deepseek-v4-pro", "2026-08-20T12:00Z") == pytest.approx(0.66)
    assert input_price("deepseek-v4-pro", "2026-08-20T02:00Z") > 0.67
    assert input_price("minimax-m3", context=600_000) > input_price("minimax-m3", context=300_000)


def test_history_and_the_report_agree_across_a_change_of_hour(root):
    start = datetime.fromisoformat("2026-08-20T00:59:57Z").timestamp()
    session = Writer(root, model="deepseek-v4-pro", clock=start)
    for context in range(20_000, 200_000, 30_000):
        session.reply(context)
    assert run_json("cost")["usd"] == pytest.approx(report_of(session).cost.usd)
