"""One prompt of the user's, and all the work that follows until the next."""

from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter

from msgspec import Struct

from brimful.model.figure import Basis


class Turn(Struct, frozen=True, kw_only=True, gc=False):
    """A thread's turns share out all of its items, requests and dollars."""

    number: int  # from 1
    prompt: int | None  # the index of its prompt's item. None for work that no prompt began.
    start: int  # the index of its first item
    stop: int  # and of the next turn's
    time: float | None
    seconds: float | None  # from the prompt to the last reply or result
    first_request: int  # from 0
    requests: int  # of this thread alone
    growth: int | None  # the tokens that it added to the window, whatever a compaction took away
    basis: Basis  # of the growth
    context: int | None  # after its last request
    model: str | None  # of that request
    usd: float | None = 0.0  # with its subagents and compactions. None if none of it has a price.
    unpriced_requests: int = 0
    inherited: bool = False  # a fork copied it, so its cost counts under the original session


def turn_of(turns: Sequence[Turn], index: int) -> Turn:
    """The turn that holds an item."""
    return turns[bisect_right(turns, index, key=attrgetter("start")) - 1]
