"""How fast the context grows, and how long until the limit."""

import math
from collections.abc import Sequence
from itertools import pairwise

from brimful.model.request import Request
from brimful.model.status import Burn, Runway

SAMPLE = 30
_PRIOR_GROWTH = 1_000  # tokens a request, weighted like a full sample
_BREAK = 10 * 60  # a longer gap is the user being away, not work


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


def _fastest(growths: list[int], room: int) -> float:
    """The fewest requests in a row that have added `room` tokens."""
    best, start, total = math.inf, 0, 0
    for end, growth in enumerate(growths):
        total += growth
        while total >= room and start <= end:
            best, total, start = min(best, end - start + 1), total - growths[start], start + 1
    return best


def runway(recent: Sequence[Request], room: int) -> Runway | None:
    """`recent` is latest first, and `room` the tokens left."""
    if not recent:
        return None
    growths = _growths(recent)
    room = max(0, room)
    rate = (sum(growths) + SAMPLE * _PRIOR_GROWTH) / (len(growths) + SAMPLE)
    requests = room / rate
    low, high = requests / 2, requests * 2.5
    # Growth comes in bursts: one that this session has just had can come again.
    low = max(requests / 3, min(low, _fastest(growths, room)))
    gaps = [a.time - b.time for a, b in pairwise(recent) if a.time and b.time]
    gaps = [gap for gap in gaps if 0 <= gap < _BREAK]
    minutes = [
        round(n * sum(gaps) / len(gaps) / 60, 1) if gaps else None for n in (requests, low, high)
    ]
    return Runway(math.ceil(requests), int(low), math.ceil(high), *minutes)  # type: ignore[arg-type]
