"""Shares the API's exact counts out among the items that one step added."""

from collections import deque
from collections.abc import Sequence
from itertools import accumulate
from operator import sub

from msgspec import Struct

from brimful.model.figure import Basis
from brimful.model.part import Kind
from brimful.model.request import Request

_CALIBRATION_STEPS = 15
TINY = 100  # an item this small says nothing about the tokenizer, and cannot explain a jump
_SLACK = 300
_NOISE = 0.08  # a smaller bias is chance, and correcting it only adds error
# Looking an enum's member up is slow, and these are needed for every item.
_IMAGE, _THINKING = Kind.IMAGE, Kind.THINKING
_ESTIMATED, _OBSERVED = Basis.ESTIMATED, Basis.OBSERVED


class Fresh(Struct, gc=False):
    """An item that no request has counted yet."""

    index: int
    kind: Kind
    estimate: float
    tokens: int
    basis: Basis = _ESTIMATED


def share(total: int, weights: Sequence[float]) -> list[int]:
    """Whole numbers in proportion to `weights` that sum exactly to `total`."""
    if not any(weights):
        weights = [1] * len(weights)
    whole = sum(weights)
    marks = [round(total * reached / whole) for reached in accumulate(weights, initial=0)]
    return list(map(sub, marks[1:], marks))


def _spread(total: int, items: list[Fresh], exact: bool = True) -> None:
    if len(items) == 1:
        items[0].tokens, items[0].basis = total, _OBSERVED if exact else _ESTIMATED
        return
    for item, tokens in zip(items, share(total, [item.estimate for item in items]), strict=True):
        item.tokens, item.basis = tokens, _ESTIMATED


class Attribution:
    """Holds the calibration: a model's id can mislead about its tokenizer."""

    def __init__(self) -> None:
        self._ratios: deque[float] = deque(maxlen=_CALIBRATION_STEPS)
        self.factor = 1.0

    @property
    def ratios(self) -> tuple[float, ...]:
        """The latest true sizes over their estimates."""
        return tuple(ratio for ratio in self._ratios if ratio > 0)

    def restart(self) -> None:
        self._ratios.clear()
        self.factor = 1.0

    def calibrate(self, tokens: int, estimate: float) -> None:
        self._ratios.append(tokens / estimate)
        if (count := len(self._ratios)) >= 3:
            ratios = sorted(self._ratios)
            median = (ratios[count // 2] + ratios[(count - 1) // 2]) / 2
            self.factor = median if abs(median - 1) > _NOISE else 1.0

    def guess(self, items: list[Fresh]) -> int:
        """Size items by the calibrated estimator alone."""
        for item in items:
            factor = 1 if item.kind is _IMAGE else self.factor
            item.tokens, item.basis = round(item.estimate * factor), _ESTIMATED
        return sum([item.tokens for item in items])

    def output(self, request: Request, items: list[Fresh]) -> None:
        """Size the blocks of a response whose output count is final."""
        if len(items) == 1:
            _spread(request.reply, items)
            return
        thinking = [item for item in items if item.kind is _THINKING]
        visible = [item for item in items if item.kind is not _THINKING]
        if not (thinking and visible):
            _spread(request.reply, items)
            return
        # Thinking text is a summary, or empty: its size is the API's count, or what is left over.
        counted = 0 < request.thinking <= request.reply
        hidden = request.thinking if counted else max(0, request.reply - self.guess(visible))
        _spread(hidden, thinking, counted)
        _spread(request.reply - hidden, visible, counted)

    def step(self, total: int, items: list[Fresh], exact: bool, suspect: bool) -> None:
        """Size what was added between two requests, given how far the count rose.

        Items keep their estimates where they cannot explain `total`. That is likelier in a
        `suspect` step, where the client may have changed something without recording it.
        """
        expected = self.guess(items)
        if not items or total < 0 or total < expected / 4 - _SLACK:
            return
        thinking = [item for item in items if item.kind is _THINKING]
        if thinking and total > expected:
            _spread(total - expected + sum(item.tokens for item in thinking), thinking, exact=False)
            return
        texts = [item for item in items if item.kind is not _IMAGE or not item.estimate]
        pixels = expected - sum([item.tokens for item in texts])
        if not texts or pixels > total:
            texts, pixels = items, 0
        small = expected - pixels < TINY
        if total > 2 * expected + _SLACK and (suspect or small):
            return
        _spread(total - pixels, texts, exact and len(items) == 1)
        if exact and len(items) == 1 and items[0].kind is Kind.TOOL_RESULT and not small:
            self.calibrate(total, items[0].estimate)
