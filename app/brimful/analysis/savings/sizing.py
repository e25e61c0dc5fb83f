"""Corrects the estimates of a thread's content by the API's own counts of it."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from brimful.analysis.context.estimator import estimate
from brimful.model.catalog import Model
from brimful.model.part import Kind, Part
from brimful.model.request import Request

_TRIED = 8  # requests on which the two ways of sizing are compared
_SCALES = 0.5, 1.5  # an estimate further off than this means that the transcript lacks something


class Size(NamedTuple):
    estimate: float = 0
    characters: float = 0

    def plus(self, other: "Size") -> "Size":
        return Size(self.estimate + other.estimate, self.characters + other.characters)


def size_of(parts: Iterable[Part], model: Model | None) -> Size:
    sent = [part for part in parts if part.sent]
    characters = sum(len(part.text) + 2 * part.listed for part in sent)
    return Size(sum(estimate(part, model) for part in sent), characters)


class Sizing(Struct):
    """Where the first request is recorded whole, its count is shared out among its parts.

    The estimator is fitted to the vendor's tokenizers, and a gateway may count in another way. So
    the next few requests decide whether shares go by the estimates or by plain length.
    """

    _added: Size = Size()  # since the last request
    _last: int = 0  # that request's context
    _left: int = _TRIED
    _usable: bool = True  # the step holds nothing whose size is hidden
    _rates: Size = Size(1, 0)  # tokens for each estimated one, and for each character
    _errors: Size = Size()

    @property
    def watching(self) -> bool:
        return self._left > 0

    def add(self, parts: list[Part], model: Model | None) -> None:
        self._added = self._added.plus(size_of(parts, model))
        if any(part.kind in (Kind.THINKING, Kind.IMAGE) or part.loads for part in parts):
            self._usable = False

    def count(self, request: Request, standing: Size | None) -> None:
        """`standing` is the system prompt with the schemas, where both are recorded."""
        if not self._last:
            whole = self._added.plus(standing or Size())
            scale = request.context / max(1, whole.estimate)
            if standing and self._usable and _SCALES[0] <= scale <= _SCALES[1]:
                self._rates = Size(scale, request.context / whole.characters)
            else:
                self._left = 0
        elif self._usable and (growth := request.context - self._last) > 0:
            guesses = (rate * size for rate, size in zip(self._rates, self._added, strict=True))
            self._errors = self._errors.plus(Size(*(abs(guess - growth) for guess in guesses)))
        self._added, self._last, self._usable = Size(), request.context, True
        self._left -= 1

    def tokens(self, size: Size) -> int:
        if 2 * self._errors.characters < self._errors.estimate:
            return round(size.characters * self._rates.characters)
        return round(size.estimate * self._rates.estimate)
