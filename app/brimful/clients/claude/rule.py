"""When the client compacts, given its windows. Bisected to the token on client 2.1.358."""

from msgspec import Struct
from msgspec.structs import replace

from brimful.clients.claude.controls import Controls

STANDARD, TUNED, LONG = 200_000, 400_000, 1_000_000
_RESERVE, _MARGIN, _OLD_MARGIN, REFUSAL_MARGIN = 20_000, 13_000, 25_000, 23_000
_MARGIN_SINCE, REACTIVE_SINCE, _TUNED_SINCE = (2, 1, 25), (2, 1, 328), (2, 1, 334)


class Rule(Struct, frozen=True):
    """The client's arithmetic for one version, model and set of controls."""

    client: tuple[int, ...]
    model_window: int | None
    known: bool  # the tuned default is for the models that the client knows
    reactive: bool
    controls: Controls

    @property
    def buffer(self) -> int:
        margin = _MARGIN if self.client >= _MARGIN_SINCE else _OLD_MARGIN
        return self._reserve + margin

    @property
    def _reserve(self) -> int:
        return min(self.controls.max_output or _RESERVE, _RESERVE)

    def trigger(self, window: int) -> int:
        window = min(window, self.model_window or window)
        share = int((window - self._reserve) * (self.controls.percent or 100) / 100)
        return max(1, min(share, window - self.buffer))

    def default(self) -> int | None:
        if self.model_window is None or self.reactive:
            return self.model_window
        tuned = self.client >= _TUNED_SINCE and not self.controls.percent and self.known
        return self.trigger(TUNED if tuned else self.model_window)

    def ladder(self) -> list[int]:
        """Every limit that is plausible with no setting in sight, lowest first."""
        windows = [STANDARD, LONG, *([TUNED] if self.client >= _TUNED_SINCE else [])]
        anywhere = replace(self, model_window=None)
        limits = [anywhere.trigger(window) for window in windows] + [STANDARD, LONG]
        floor = STANDARD if (self.model_window or 0) > STANDARD else 0
        return sorted(limit for limit in limits if limit != floor)

    def at_window(self, window: int) -> int:
        """The limit where the client names this as its window."""
        untouched = (
            self.reactive and window >= (self.model_window or 0) and not self.controls.windows
        )
        return self.model_window or window if untouched else self.trigger(window)
