"""What a thread's next request will cost, if it is like its recent ones and the cache is warm."""

from collections.abc import Sequence

from msgspec.structs import replace

from brimful.analysis.cost.prices import Prices
from brimful.model.cost import Tariff
from brimful.model.request import Request


def tariff_of(recent: Sequence[Request], context: int, prices: Prices) -> Tariff | None:
    """`recent` is latest first. None where a rate is not known."""
    if not recent or not (rates := prices.rates(replace(recent[0], context=context))):
        return None
    plain, read, short, hour, output = rates
    if wrote := next((request for request in recent if request.cache_write), None):
        held, new = read, hour if wrote.writes_for_an_hour else short
    elif any(request.cache_read for request in recent):
        held, new = read, plain
    elif len(recent) > 1:
        held = new = plain  # nothing is cached, as with some gateways
    else:
        return None  # one request does not show whether the next will read from a cache
    return None if held is None or new is None or output is None else Tariff(held, new, output)


def request_usd(recent: Sequence[Request], context: int, tariff: Tariff) -> float:
    """The context, of which the usual growth is new, and the usual output."""
    grown = [max(0, request.growth) for request in recent if request.growth is not None]
    new = min(context, sum(grown) / len(grown)) if grown else 0
    output = sum(request.output for request in recent) / len(recent)
    return round((context - new) * tariff.held + new * tariff.new + output * tariff.output, 6)
