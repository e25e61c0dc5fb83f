"""Wording that several views share."""

import time

from brimful import formats
from brimful.model.cost import Cost, CostRow
from brimful.model.figure import Basis
from brimful.model.habits import Score

BASIS = {
    Basis.OBSERVED: "observed: the API's own count, or the difference of two",
    Basis.ESTIMATED: "estimated: from its content",
    Basis.INFERRED: "inferred: derived from the API's count of the whole window",
    Basis.ASSUMED: "assumed: from the bundled table",
}
CARRYING = "What it has cost by being read again on every later request, at API list prices"
HABITS = "inferred: a reading of how tools are used. It says nothing of answer quality."
SEVERITY = {"high": ("▲", "critical"), "medium": ("◆", "warning"), "low": ("●", "unknown")}


def size(tokens: int | None, basis: Basis) -> str:
    return formats.tokens(tokens, basis is not Basis.OBSERVED)


def when(seconds: float | None) -> str:
    """As short as is clear: 14:02 today, 3 Jan 14:02 this year, else 3 Jan 2026."""
    if seconds is None:
        return formats.UNKNOWN
    then, now = time.localtime(seconds), time.localtime()
    if then[:3] == now[:3]:
        return time.strftime("%H:%M", then)
    return f"{then.tm_mday} {time.strftime('%b %H:%M' if then[0] == now[0] else '%b %Y', then)}"


def price(spent: Cost | CostRow) -> str:
    partial = spent.unpriced_models if isinstance(spent, Cost) else spent.unpriced_requests
    if spent.usd is None:
        return "unpriced"
    return ("≥ " if partial else "") + formats.dollars(spent.usd)


def unpriced(cost: Cost) -> str:
    names = ", ".join(cost.unpriced_models)
    return f"Unpriced, and left out of the dollars: {names}." if names else ""


def kind(name: str) -> str:
    return name.replace("_", " ").capitalize()


def signals(score: Score) -> str:
    worst = sorted(score.signals.items(), key=lambda signal: -signal[1])
    return ", ".join(f"{name.lower()} −{points}" for name, points in worst)


def joined(*parts: object) -> str:
    """The parts that are text. The rest are what `thing and "text"` gives for no thing."""
    return " · ".join(part for part in parts if part and isinstance(part, str))


def lines(*parts: object) -> str:
    return "\n".join(part for part in parts if part and isinstance(part, str))


def matches(query: list[str], *fields: str | None) -> bool:
    """Whether each word of a lower-case query is in one of the fields."""
    text = lines(*fields).lower()
    return all(word in text for word in query)
