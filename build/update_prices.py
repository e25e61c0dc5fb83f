"""Write resources/prices.json from genai-prices, plus what Anthropic lists and it lacks.

pip install --upgrade genai-prices && python build/update_prices.py
"""

import json
import re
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
# The OpenAI models that Codex offers or has offered, without those for other kinds of work.
CODEX_MODELS = r"(?!.*(image|search|chat|health|law|rosalind))(gpt-[5-9].*|codex-mini|o3|o4-mini)"


def period(model, since, prices):
    rates = [getattr(prices, field) for field in FIELDS]
    if rates[3] is None:
        rates[3] = rates[0] * 2
    entry = {"since": since, "rates": list(map(base, rates))}
    if tiers := getattr(rates[0], "tiers", None):
        entry["long_above"] = tiers[0].start
        entry["long"] = list(map(long_multiple, rates))
    for variant in model.price_variants or ():
        if variant.when == {"speed": "fast"}:
            entry["fast"] = float(variant.prices.input_mtok) / entry["rates"][0]
    return entry


def periods(model):
    if not isinstance(model.prices, list):
        return [period(model, "", model.prices)]
    return [period(model, start_of(each), each.prices) for each in model.prices]


def base(rate):
    return float(getattr(rate, "base", rate))


def long_multiple(rate):
    return round(float(rate.tiers[0].price / rate.base), 4) if hasattr(rate, "tiers") else 1.0


def start_of(priced):
    return str(priced.constraint.start_date) if priced.constraint else ""


def openai_period(since, prices):
    """OpenAI has one kind of cache write. A model with no rate for it bills it as plain input."""
    plain = prices.input_mtok
    write = prices.cache_write_mtok or plain
    rates = [plain, prices.cache_read_mtok or plain, write, write, prices.output_mtok]
    entry = {"since": since, "rates": list(map(base, rates))}
    if tiers := getattr(plain, "tiers", None):
        entry["long_above"] = tiers[0].start
        entry["long"] = list(map(long_multiple, rates))
    return entry


def add_fast_mode(model, entries):
    """Fast mode is the priority tier. Its latest multiple is taken for earlier periods too."""
    variants = [v for v in model.price_variants or () if v.when == {"service_tier": "priority"}]
    if variants:
        fast = max(variants, key=start_of).prices.input_mtok
        multiple = round(base(fast) / entries[-1]["rates"][0], 4)
        for entry in entries:
            entry["fast"] = multiple
            if hasattr(fast, "tiers"):
                entry["fast_long"] = True


def openai_table():
    table = {}
    for model in models_of("openai"):
        if not re.fullmatch(CODEX_MODELS, model.id):
            continue
        if isinstance(model.prices, list):
            entries = [openai_period(start_of(each), each.prices) for each in model.prices]
        else:
            entries = [openai_period("", model.prices)]
        add_fast_mode(model, entries)
        names = [model.id, f"{model.id}-codex", f"{model.id}-codex-max", f"{model.id}-latest"]
        names.append(model.id.removesuffix("-sol"))
        table |= {name: entries for name in names if model.is_match(name)}
    return table


def models_of(provider_id):
    return next(provider.models for provider in providers if provider.id == provider_id)


def main():
    named = {model_key(model.id): model for model in models_of("anthropic")}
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
    table |= openai_table()

    rows = ",\n".join(f'    "{key}": {json.dumps(table[key])}' for key in sorted(table))
    source = f"genai-prices {version('genai-prices')} (MIT) and Anthropic's pricing page"
    head = f'  "date": "{date.today()}",\n  "source": "{source}",\n'
    resource("prices.json").write_text(f'{{\n{head}  "models": {{\n{rows}\n  }}\n}}\n')


if __name__ == "__main__":
    main()
