"""How fast the context grows, and how long until the limit."""

import math
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from brimful.analysis.figure import Basis
from brimful.analysis.request import Request

SAMPLE = 30
_PRIOR_GROWTH = 1_000  # tokens a request, weighted like a full sample
_BREAK = 10 * 60  # a longer gap is the user being away, not work


class Burn(Struct, frozen=True):
    """Tokens per request."""

    mean: int
    typical: int
    variable: bool
    basis: Basis = Basis.OBSERVED


class Runway(Struct, frozen=True):
    requests: int
    low: int
    high: int
    minutes: float | None
    minutes_low: float | None
    minutes_high: float | None
    basis: Basis = Basis.INFERRED


def _growths(recent: Sequence[Request]) -> list[int]:
    return [r.growth for r in recent[:SAMPLE] if r.growth is not None and r.growth >= 0]


def burn(recent: Sequence[Request]) -> Burn | None:
    if not (growths := sorted(_growths(recent))):
        return None
    # The spikes are what the mean is for: trim the top tenth, and take the median of the rest.
    usual = growths[: len(growths) - len(growths) // 10]
    typical = (usual[len(usual) // 2] + usual[(len(usual) - 1) // 2]) / 2
    mean = sum(growths) / len(growths)
    return Burn(round(mean), round(typical), mean > 2 * typical)


def runway(recent: Sequence[Request], room: int) -> Runway | None:
    """`recent` is latest first, and `room` the tokens left."""
    if not recent:
        return None
    growths = _growths(recent)
    room = max(0, room)
    rate = (sum(growths) + SAMPLE * _PRIOR_GROWTH) / (len(growths) + SAMPLE)
    requests = room / rate
    low, high = requests / 2, requests * 2
    if len(growths) >= 3:
        # A session that keeps growing far faster than most gets there at its own pace.
        pace = sorted(growths[:5])[len(growths[:5]) // 2]
        low = min(low, room / max(pace, 1))
    gaps = [a.time - b.time for a, b in pairwise(recent) if a.time and b.time]
    gaps = [gap for gap in gaps if 0 <= gap < _BREAK]
    minutes = [
        round(n * sum(gaps) / len(gaps) / 60, 1) if gaps else None for n in (requests, low, high)
    ]
    return Runway(math.ceil(requests), int(low), math.ceil(high), *minutes)  # type: ignore[arg-type]
