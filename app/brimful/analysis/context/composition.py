"""A window's tokens by category, which always sum to its context."""

from brimful.analysis.context.attribution import share
from brimful.model.item import CATEGORIES, Category

_PLACE = {category: place for place, category in enumerate(CATEGORIES)}
_CONVERSATION = _PLACE[Category.INJECTED]  # the categories from here on can shrink unrecorded
_DRIFT = 500  # a shortfall this small is a reminder that the client took back, not lost content


class Composition:
    def __init__(self) -> None:
        self._tokens = [0] * len(CATEGORIES)
        self.unrecorded = 0  # counted by the API, but not in the transcript
        self.cleared = 0  # in the transcript, but no longer counted by the API

    @property
    def total(self) -> int:
        return sum(self._tokens) + self.unrecorded - self.cleared

    def change(self, category: Category, tokens: int) -> None:
        self._tokens[_PLACE[category]] += tokens

    def restart(self) -> int:
        """Forget what could not be explained, as a new cycle begins, and say how much that was."""
        unexplained, self.unrecorded, self.cleared = self.unrecorded - self.cleared, 0, 0
        return unexplained

    def explain(self, tokens: int) -> None:
        """An item has turned up for tokens that were counted already."""
        self.cleared += max(0, tokens - self.unrecorded)
        self.unrecorded = max(0, self.unrecorded - tokens)

    def settle(self, context: int) -> None:
        """Make the total equal a request's count."""
        surplus = context - self.total
        if -_DRIFT <= surplus < 0 <= self.unrecorded + surplus:
            self.unrecorded += surplus
            return
        self.unrecorded += max(0, surplus - self.cleared)
        self.cleared = max(0, self.cleared - surplus)

    def fitted(self, context: int) -> tuple[int, ...]:
        """Tokens by category, with what the items cannot explain as the remainder."""
        return fit((self.unrecorded, *self._tokens[1:]), context)


def fit(categories: tuple[int, ...], context: int) -> tuple[int, ...]:
    """Make categories sum to `context`: the unrecorded one grows, or the conversation shrinks."""
    excess = sum(categories) - context
    if excess <= 0:
        return categories[0] - excess, *categories[1:]
    start = _CONVERSATION if 2 * excess <= sum(categories[_CONVERSATION:]) else 0
    return (*categories[:start], *share(context - sum(categories[:start]), categories[start:]))
