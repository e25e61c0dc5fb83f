"""Where Codex should compact: the `Limits` of its entry in the table of clients.

usable = window * 95 / 100, which is what a rollout states
limit  = the least of the configured limit, window * 9 / 10, and usable
"""

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from brimful import paths
from brimful.clients.codex import config, header, homes, log
from brimful.clients.codex.config import CatalogModel, Layer
from brimful.model.figure import Basis, Figure
from brimful.model.limit import Belief, Beliefs, Feed, LimitFacts, Origin
from brimful.model.process import Registration
from brimful.redact import shown

LIMIT_KEY = "model_auto_compact_token_limit"
_WINDOW_KEY = "model_context_window"
_TURN_END_KEY = "model_post_turn_compact_threshold_percent"
_USUAL_WINDOW = 272_000  # also of a model that the client does not know
_USABLE_PERCENT = 95


def _arguments(entry: Registration | None) -> list[str] | None:
    if entry:
        import psutil

        with suppress(psutil.Error):
            return psutil.Process(entry.pid).cmdline()[1:]
    return None


class Setup:
    def __init__(self, root: Path | None, entry: Registration | None) -> None:
        self._root, self._pid = root, entry.pid if entry else None
        self._arguments = _arguments(entry)
        # A shared server is given each thread's settings over its socket, out of sight.
        self.in_view = self._arguments is not None and "app-server" not in self._arguments
        self._layers: list[Layer] = []
        self._catalog: dict[str, CatalogModel] = {}
        self._log: str | None = None
        self._folder: str | None = None

    def read(self, folder: str | None) -> None:
        # An edit reaches new threads only, so a running one keeps what was first read for it.
        if not (self._pid and folder and folder == self._folder):
            self._layers = config.layers(self._root, folder, self._arguments or ())
            self._catalog, self._folder = config.catalog(self._root, self._layers), folder
        if self._root:
            self._log = log.database(self._databases(self._root))

    def _databases(self, root: Path) -> Path:
        moved, _ = config.setting(self._layers, "sqlite_home")
        if not moved and root == homes.default_root()[0]:
            moved = os.environ.get("CODEX_SQLITE_HOME")
        return root / paths.expand(moved) if moved and isinstance(moved, str) else root

    def _number(self, key: str) -> tuple[int, Layer] | None:
        value, layer = config.setting(self._layers, key)
        return (value, layer) if layer and type(value) is int and value > 0 else None

    def _usable(self, facts: LimitFacts, model: CatalogModel, percent: int) -> Figure:
        if facts.remark and facts.remark.window:
            return Figure(facts.remark.window, Basis.OBSERVED, "Codex states it in the transcript")
        if given := self._number(_WINDOW_KEY):
            window = min(given[0], model.max_context_window or given[0])
            return Figure(window * percent // 100, Basis.INFERRED, _named(_WINDOW_KEY, given[1]))
        window = model.context_window or _USUAL_WINDOW
        return Figure(window * percent // 100, Basis.ASSUMED, "Codex's usual window")

    def _default(self, usable: Figure, model: CatalogModel, percent: int) -> Belief:
        tokens = usable.tokens or 0
        window = -(-tokens * 100 // percent)
        limit = min(window * 9 // 10, tokens)
        basis = Basis.ASSUMED if usable.basis is Basis.ASSUMED else Basis.INFERRED
        source = f"Codex's default for a window of {window:,} tokens"
        if (given := self._number(_WINDOW_KEY)) and given[0] * percent // 100 == tokens:
            source += f", which is {_named(_WINDOW_KEY, given[1])}"
        listed = model.auto_compact_token_limit
        if listed and 0 < listed < limit and not self._number(LIMIT_KEY):
            limit, source = listed, "Codex's catalog of models"
        return Belief(Figure(limit, basis, source), Origin.DEFAULT)

    def _configured(self, facts: LimitFacts, usable: int, default: int) -> Belief | None:
        if not (given := self._number(LIMIT_KEY)):
            return None
        limit, source = min(given[0], default), _named(LIMIT_KEY, given[1])
        if config.setting(self._layers, f"{LIMIT_KEY}_scope")[0] == "body_after_prefix":
            limit = min(given[0] + facts.cycle_began_at, usable)
            source += ", counted from the cycle's first request"
        elif given[0] > default:
            source += ", which Codex caps at 90% of the window"
        return _belief(limit, source, given[1])

    def _at_turn_end(self, usable: int, limit: int) -> Iterator[Belief]:
        given = self._number(_TURN_END_KEY)
        if given and (tokens := usable * given[0] // 100) < limit:
            source = f"{_named(_TURN_END_KEY, given[1])}, which applies when a turn ends"
            yield _belief(tokens, source, given[1])

    def _logged(self, facts: LimitFacts, usable: Figure) -> log.Logged | None:
        """The thread's last row, unless another process or another window has come since."""
        found = log.latest(self._log, facts.thread) if self._log and facts.thread else None
        same_window = found and (found.window == usable.tokens or not facts.remark)
        return found if found and same_window and self._pid in (None, found.pid) else None

    def beliefs(self, facts: LimitFacts, feed: Feed | None = None) -> Beliefs:
        model = self._catalog.get(facts.model or "", CatalogModel())
        percent = max(1, model.effective_context_window_percent or _USABLE_PERCENT)
        usable = self._usable(facts, model, percent)
        default = self._default(usable, model, percent)
        room, usual = usable.tokens or 0, default.figure.tokens or 0
        first = self._configured(facts, room, usual)
        stated = [first] if first else []
        if logged := self._logged(facts, usable):
            stated.insert(0, _from_log(logged, first or default))
        lowest = (stated[0].figure.tokens or 0) if stated else usual
        broken = next((layer.place for layer in self._layers if layer.broken), None)
        return Beliefs(
            model_window=usable,
            stated=(*self._at_turn_end(room, lowest), *stated),
            default=default,
            ladder=(usual, room),
            # The client's own word outweighs earlier compactions, here and in other sessions.
            reported=logged.time if logged else 0,
            settled=math.inf if logged else 0,
            caveat=f"{shown(broken)} is not valid TOML, and was left out" if broken else None,
        )


def _named(key: str, layer: Layer) -> str:
    return f"{key} in {shown(layer.place)}"


def _belief(tokens: int, source: str, layer: Layer) -> Belief:
    return Belief(Figure(tokens, Basis.INFERRED, source), layer.origin, layer.changed)


def _from_log(logged: log.Logged, cause: Belief) -> Belief:
    """The log gives no cause, so one is named only where it gives the same number."""
    if cause.figure.tokens != logged.limit:
        figure = Figure(logged.limit, Basis.OBSERVED, "Codex's log")
        return Belief(figure, Origin.REPORTED, logged.time)
    figure = Figure(logged.limit, Basis.OBSERVED, f"Codex's log, and {cause.figure.source}")
    return Belief(figure, cause.origin, logged.time)


def folder_of(path: str) -> str | None:
    found = header.read(path)
    return found.cwd if found else None


def setup(
    root: Path | None,
    entry: Registration | None = None,
    environment: Mapping[str, str] | None = None,
) -> Setup:
    """No variable moves Codex's limit, so the `environment` says nothing."""
    return Setup(root, entry)
