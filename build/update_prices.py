"""Write the bundled prices from genai-prices, plus what Anthropic lists and it lacks.

resources/prices.json has the clients' own models. resources/other_prices.json has those that users
reach through a gateway, and is read only when one of them is met.

pip install --upgrade genai-prices && python build/update_prices.py
"""

import json
import re
import zlib
from datetime import UTC, date, datetime, timedelta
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
# A model's bare name gets its maker's price, and a name such as "qwen/qwen3-coder" OpenRouter's.
# Where several know a name, the first holds.
OTHER_PROVIDERS = """openai deepseek zai zhipuai moonshotai minimax x-ai mistral meta cohere
    google openrouter""".split()
QUARTER = 900  # seconds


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


def plain_period(since, prices):
    """All but Anthropic have one kind of cache write. With no rate, it is plain input."""
    plain = prices.input_mtok
    write = prices.cache_write_mtok or plain
    rates = [plain, prices.cache_read_mtok or plain, write, write, prices.output_mtok]
    entry = {"since": since, "rates": list(map(base, rates))}
    if tiers := getattr(plain, "tiers", None):
        entry["long_above"] = tiers[0].start
        entry["long"] = list(map(long_multiple, rates))
    return entry


def add_tier(model, entries, tier, name):
    """A service tier's latest multiple is taken for earlier periods too."""
    variants = [v for v in model.price_variants or () if v.when == {"service_tier": tier}]
    if variants:
        rate = max(variants, key=start_of).prices.input_mtok
        multiple = round(base(rate) / entries[-1]["rates"][0], 4)
        for entry in entries:
            entry[name] = multiple
            if hasattr(rate, "tiers"):
                entry[f"{name}_long"] = True


def openai_table():
    table = {}
    for model in models_of("openai"):
        if not re.fullmatch(CODEX_MODELS, model.id):
            continue
        if isinstance(model.prices, list):
            entries = [plain_period(start_of(each), each.prices) for each in model.prices]
        else:
            entries = [plain_period("", model.prices)]
        add_tier(model, entries, "priority", "fast")
        add_tier(model, entries, "flex", "flex")
        names = [model.id, f"{model.id}-codex", f"{model.id}-codex-max", f"{model.id}-latest"]
        names.append(model.id.removesuffix("-sol"))
        table |= {name: entries for name in names if model.is_match(name)}
    return table


def names_of(clause):
    """The whole names, and the starts of names, that one of genai-prices' clauses spells out."""
    for inner in getattr(clause, "or_", ()):
        yield from names_of(inner)
    if name := getattr(clause, "equals", None) or getattr(clause, "starts_with", None):
        yield name


def periods_of_day(model, since):
    """The period that starts on a day, then one for each run of hours that has other prices."""
    midnight = datetime.fromisoformat(since or "2000-01-01").replace(tzinfo=UTC)
    starts = range(0, 86_400, QUARTER)
    found = [model.get_prices(midnight + timedelta(seconds=start)) for start in starts]
    if any(p.input_mtok is None or p.output_mtok is None for p in found):
        raise LookupError("it is not priced by the token")
    if any(len(getattr(p.input_mtok, "tiers", ())) > 1 for p in found):
        raise LookupError("the table holds only one long-prompt tier")
    entries = [plain_period(since, prices) for prices in found]
    kept = entries[:1]
    for start, entry in zip(starts, entries, strict=True):
        if entry != entries[0]:
            if (
                kept[-1] == entry | {"hours": kept[-1].get("hours")}
                and kept[-1]["hours"][1] == start
            ):
                kept[-1]["hours"][1] += QUARTER
            else:
                kept.append(entry | {"hours": [start, start + QUARTER]})
    return kept


def other_table(known):
    table = {}
    for provider in OTHER_PROVIDERS:
        for model in models_of(provider):
            priced = model.prices if isinstance(model.prices, list) else ()
            days = {str(getattr(each.constraint, "start_date", "")) for each in priced}
            try:
                entries = [e for day in sorted(days | {""}) for e in periods_of_day(model, day)]
            except LookupError:
                continue
            for name in model.id, *names_of(model.match):
                first = next((m for m in models_of(provider) if m.is_match(name.lower())), model)
                if first is not model or not name[-1].isalnum():
                    continue
                key, routed = model_key(name), provider == "openrouter"
                if key not in known and "claude" not in name.lower() and routed == ("/" in key):
                    table.setdefault(key, entries)
    return table


def lines_of(table):
    return ",\n".join(f'    "{key}": {json.dumps(table[key])}' for key in sorted(table))


def write_others(table):
    """Gives what the main table says about this one."""
    text = f"{{\n{lines_of(table)}\n}}\n"
    resource("other_prices.json").write_text(text)
    entries = [entry for each in table.values() for entry in each]
    return {
        "checksum": zlib.crc32(text.encode()),
        "dates": sorted({entry["since"] for entry in entries} - {""}),
        "tiers": sorted({entry["long_above"] for entry in entries if "long_above" in entry}),
        "by_the_hour": sorted(k for k, each in table.items() if any("hours" in e for e in each)),
    }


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

    rows, others = lines_of(table), write_others(other_table(table))
    source = f"genai-prices {version('genai-prices')} (MIT) and Anthropic's pricing page"
    head = f'  "date": "{date.today()}",\n  "source": "{source}",\n'
    head += f'  "others": {json.dumps(others)},\n'
    resource("prices.json").write_text(f'{{\n{head}  "models": {{\n{rows}\n  }}\n}}\n')


if __name__ == "__main__":
    main()
