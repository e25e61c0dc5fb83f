"""Why one period cost more or less than another. The causes sum to the whole difference."""

from collections.abc import Iterable

from brimful import formats
from brimful.model.cost import CostRow, Difference, Sums


def _largest_first(found: Iterable[Difference]) -> tuple[Difference, ...]:
    notable = (each for each in found if abs(each.usd) > 1e-7)
    return tuple(sorted(notable, key=lambda each: (-abs(each.usd), each.key)))


def _uses(sums: Sums) -> dict[str, tuple[int, float]]:
    """The tokens of each kind, and the price of one. A miss counts as context, plus its waste."""
    used, usd, missed = sums.tokens, sums.by_bucket, sums.misses.tokens
    fresh = used.input + used.cache_write_5m + used.cache_write_1h
    fresh_usd = usd["input"] + usd["cache_write_5m"] + usd["cache_write_1h"]
    return {
        "context": (used.cache_read + missed, usd["cache_read"] / (used.cache_read or 1)),
        "new_input": (fresh - missed, fresh_usd / (fresh or 1)),
        "output": (used.output, usd["output"] / (used.output or 1)),
    }


# What to call each cause where it made the later period dearer, and where it made it cheaper.
_LABELS = {
    "requests": ("More requests", "Fewer requests"),
    "context": ("Larger contexts", "Smaller contexts"),
    "new_input": ("More new input", "Less new input"),
    "output": ("More output", "Less output"),
    "cache_misses": ("More cache misses", "Fewer cache misses"),
    "rates": ("Dearer models or rates", "Cheaper models or rates"),
}


def _cause(key: str, usd: float, detail: str) -> Difference:
    return Difference(key=key, label=_LABELS[key][usd < 0], usd=round(usd, 9), detail=detail)


def causes(then: Sums, now: Sums) -> tuple[Difference, ...]:
    """First the number of requests, at what one cost before. Then what changed in each request."""
    was, is_now = sum(then.by_bucket.values()), sum(now.by_bucket.values())
    counted = f"from {then.requests:,} to {now.requests:,}"
    if not (then.requests and now.requests):
        return _largest_first([_cause("requests", is_now - was, counted)])
    scale = now.requests / then.requests
    found = [_cause("requests", was * (scale - 1), counted)]
    earlier = _uses(then)
    for key, (tokens, rate) in _uses(now).items():
        old_tokens, old_rate = earlier[key]
        each = formats.tokens(old_tokens / then.requests), formats.tokens(tokens / now.requests)
        detail = f"from {each[0]} to {each[1]} tokens a request"
        found.append(_cause(key, (tokens - old_tokens * scale) * (old_rate or rate), detail))
    wasted = (formats.dollars(100 * sums.misses.usd / sums.requests) for sums in (then, now))
    detail = "from {} to {} in 100 requests".format(*wasted)
    found.append(_cause("cache_misses", now.misses.usd - then.misses.usd * scale, detail))
    rest = is_now - was - sum(each.usd for each in found)
    found.append(_cause("rates", rest, "the change in the price of a token"))
    return _largest_first(found)


def by_row(then: Iterable[CostRow], now: Iterable[CostRow]) -> tuple[Difference, ...]:
    """The difference for each project, or for each model."""
    old, new = ({row.key: row for row in rows} for rows in (then, now))
    found = []
    for key, row in (old | new).items():
        was, is_now = (rows[key].usd or 0 if key in rows else 0 for rows in (old, new))
        detail = f"from {formats.dollars(was)} to {formats.dollars(is_now)}"
        usd = round(is_now - was, 9)
        found.append(Difference(key=key, label=row.label, usd=usd, detail=detail))
    return _largest_first(found)
