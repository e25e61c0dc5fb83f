"""Write resources/prices.json from genai-prices, plus what Anthropic lists and it lacks.

pip install --upgrade genai-prices && python build/update_prices.py
"""

import json
from datetime import date
from importlib.metadata import version

from genai_prices.data import providers

from brimful.model.catalog import model_key
from brimful.paths import resource

FIELDS = ["input_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok", "output_mtok"]
FAST = {"opus-4-6": 6.0, "opus-4-7": 6.0}
SAME_AS = {"mythos-5": "fable-5", "mythos-5-1": "fable-5-1"}
LONG_TIER_OF = {"sonnet-4": "sonnet-4-5"}
# Sonnet 5.5's cache reads cost 0.20 at first. The cut was in force by this day.
SONNET_READ_CUT = "2026-10-09"


def period(model, since, prices):
    rates = [getattr(prices, field) for field in FIELDS]
    if rates[3] is None:
        rates[3] = rates[0] * 2
    entry = {"since": since, "rates": [float(getattr(rate, "base", rate)) for rate in rates]}
    if tiers := getattr(rates[0], "tiers", None):
        entry["long_above"] = tiers[0].start
        entry["long"] = [round(float(rate.tiers[0].price / rate.base), 4) for rate in rates]
    for variant in model.price_variants or ():
        if variant.when == {"speed": "fast"}:
            entry["fast"] = float(variant.prices.input_mtok) / entry["rates"][0]
    return entry


def periods(model):
    if not isinstance(model.prices, list):
        return [period(model, "", model.prices)]
    return [
        period(model, str(each.constraint.start_date) if each.constraint else "", each.prices)
        for each in model.prices
    ]


def main():
    (anthropic,) = (provider for provider in providers if provider.id == "anthropic")
    named = {model_key(model.id): model for model in anthropic.models}
    table = {key: periods(model) for key, model in named.items() if not key.startswith("claude")}
    for key, multiple in FAST.items():
        for entry in table[key]:
            entry.setdefault("fast", multiple)
    for key, other in SAME_AS.items():
        table.setdefault(key, table[other])
    for key, other in LONG_TIER_OF.items():
        table[key][0] |= {name: table[other][0][name] for name in ("long_above", "long")}
    if len(sonnet := table["sonnet-5-5"]) == 1:
        rates = sonnet[0]["rates"]
        sonnet.insert(0, sonnet[0] | {"rates": [rates[0], 0.2, *rates[2:]]})
        sonnet[1]["since"] = SONNET_READ_CUT

    rows = ",\n".join(f'    "{key}": {json.dumps(table[key])}' for key in sorted(table))
    source = f"genai-prices {version('genai-prices')} (MIT) and Anthropic's pricing page"
    head = f'  "date": "{date.today()}",\n  "source": "{source}",\n'
    resource("prices.json").write_text(f'{{\n{head}  "models": {{\n{rows}\n  }}\n}}\n')


if __name__ == "__main__":
    main()
