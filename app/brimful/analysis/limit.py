"""The limit: the client's rule, applied to the best source at hand, corrected by what happened."""

from collections.abc import Iterator
from os.path import expanduser

from msgspec import Struct
from msgspec.structs import replace

from brimful.analysis.figure import Basis, Figure
from brimful.analysis.models import find_model, has_1m_suffix, model_key, names_model
from brimful.analysis.thread import Compaction, Thread
from brimful.claude.controls import MAX_CONTEXT, NO_1M, PERCENT, Controls
from brimful.claude.records import version
from brimful.settings import Limits

STANDARD, TUNED, LONG = 200_000, 400_000, 1_000_000
_RESERVE, _MARGIN, _OLD_MARGIN, _REFUSAL_MARGIN = 20_000, 13_000, 25_000, 23_000
_MARGIN_SINCE, _REACTIVE_SINCE, _TUNED_SINCE = (2, 1, 25), (2, 1, 328), (2, 1, 334)
_NEWEST = (10**9,)
# The client compacts a large session that has been idle for about 54 minutes, full or not.
_IDLE = 45 * 60
_OVERRUN = 1.02  # the client's estimate and the API's count differ a little
_FAR_SHORT = 0.94
_TABLE = "the bundled table"


class Feed(Struct, frozen=True):
    """What the status line last heard about a session's window."""

    time: float
    model: str
    model_window: int
    input_tokens: int = 0
    used_percentage: float | None = None


class Precedent(Struct, frozen=True):
    """What recent sessions of the same project and model did."""

    compaction: Compaction | None = None
    overrun: int = 0  # how far one ran past the default, since that compaction


class Limit(Struct, frozen=True):
    limit: Figure
    model_window: Figure
    auto_compact: bool
    default_refuted: bool = False


class _Rule(Struct, frozen=True):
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


def is_telling(compaction: Compaction) -> bool:
    """Whether a compaction marks the limit."""
    return compaction.auto and compaction.last is not None and (compaction.idle or 0) < _IDLE


def _model_window(thread: Thread, controls: Controls, feed: Feed | None) -> Figure:
    model = find_model(thread.model)
    asked = controls.model or ""
    if feed:
        window = Figure(feed.model_window, Basis.OBSERVED, "the status line")
    elif controls.max_context and (model is None or controls.no_compact):
        window = Figure(controls.max_context, Basis.INFERRED, MAX_CONTEXT)
    elif controls.no_1m:
        window = Figure(STANDARD, Basis.INFERRED, NO_1M)
    elif thread.long:
        window = Figure(LONG, Basis.INFERRED, "[1m] in the session")
    elif thread.long is None and has_1m_suffix(asked) and names_model(asked, thread.model or asked):
        window = Figure(LONG, Basis.INFERRED, "[1m] in Claude Code's model setting")
    elif model:
        window = Figure(model.window, Basis.ASSUMED, _TABLE)
    else:
        return Figure(None, Basis.ASSUMED, "the model is not in the bundled table")
    held = max(thread.accepted, (thread.remark and thread.remark.window) or 0)
    if held > (window.tokens or 0):
        source = f"the session has had room for {held:,} tokens"
        return Figure(LONG if held <= LONG else None, Basis.INFERRED, source)
    return window


def _own_setting(thread: Thread, limits: Limits) -> Iterator[Figure]:
    cwd = (thread.cwd or "").replace("\\", "/") + "/"
    for folder in sorted(limits.projects, key=len, reverse=True):
        if cwd.startswith(expanduser(folder).replace("\\", "/").rstrip("/") + "/"):  # noqa: PTH111
            yield Figure(limits.projects[folder], Basis.INFERRED, "your setting for this project")
    for name in sorted(limits.models, key=len, reverse=True):
        if thread.model and names_model(name, thread.model):
            yield Figure(limits.models[name], Basis.INFERRED, "your setting for this model")


def _roundest(low: float, high: float) -> int | None:
    for step in 100_000, 50_000, 10_000:
        if (multiple := -int(-low // step) * step) <= high:
            return multiple
    return None


def _from_window(window: int, rule: _Rule, source: str) -> Figure:
    reactive = rule.reactive and window == rule.model_window and not rule.controls.windows
    return Figure(window if reactive else rule.trigger(window), Basis.INFERRED, source)


def _said(thread: Thread, rule: _Rule, feed: Feed | None, believed: int | None) -> list[Figure]:
    """What the client said, latest first."""
    said: list[tuple[float, Figure]] = []
    if (remark := thread.remark) and remark.window:
        figure = _from_window(remark.window, rule, remark.source)
        if remark.buffer and figure.tokens != remark.window and not rule.controls.percent:
            figure = Figure(remark.window - remark.buffer, Basis.OBSERVED, remark.source)
        said.append((remark.time or 0, figure))
    # Current clients give the percentage of the compact window, rounded to a whole number.
    if (
        feed
        and rule.client >= _REACTIVE_SINCE
        and 3 <= (percent := feed.used_percentage or 0) < 100
    ):
        low, high = (100 * feed.input_tokens / (percent + side) for side in (0.5, -0.5))
        known = [figure.tokens for _, figure in said] or [believed]
        fits = any(k and rule.trigger(int(low)) <= k <= rule.trigger(int(high) + 1) for k in known)
        if not fits and (window := _roundest(low, high) or int(low)):
            said.append((feed.time, _from_window(window, rule, "the status line")))
    return [figure for _, figure in sorted(said, key=lambda each: -each[0])]


def _configured(thread: Thread, rule: _Rule) -> list[Figure]:
    """The window that flags, variables or settings set, and what holds if the client missed it."""
    figures = []
    if thread.remark and thread.remark.window is None:  # `/autocompact auto` applies at once
        return []
    for window in rule.controls.windows:
        if window.model is None or names_model(window.model, thread.model or ""):
            tokens = rule.trigger(window.tokens) if window.tokens else rule.default()
            figures.append(Figure(tokens, Basis.INFERRED, window.source))
            if not window.edited:
                break
    else:
        if figures:
            figures.append(Figure(rule.default(), Basis.ASSUMED, _TABLE))
        elif rule.controls.percent and not rule.reactive:
            figures.append(Figure(rule.default(), Basis.INFERRED, PERCENT))
    return sorted((figure for figure in figures if figure.tokens), key=lambda f: f.tokens or 0)


def _reached(compaction: Compaction) -> int:
    return max(compaction.before or 0, compaction.last or 0, compaction.pre_tokens or 0)


def _learnt(compaction: Compaction, rule: _Rule, source: str) -> Figure:
    """The limit lies between the last context that was sent on and the one that was not."""
    last = compaction.last or 0
    low = compaction.passed if 0.8 * last < compaction.passed <= last else last - 2_000
    window = _roundest(low + rule.buffer, _reached(compaction) + rule.buffer + 1_000)
    return Figure(window - rule.buffer if window else last, Basis.INFERRED, source)


def _usual(rule: _Rule, window: Figure, precedent: Precedent) -> list[Figure]:
    """The default, unless other sessions show that this user's differs."""
    default = rule.default()
    figures = []
    earlier = precedent.compaction
    if earlier and not precedent.overrun and _reached(earlier) < _FAR_SHORT * (default or 10**9):
        figures.append(_learnt(earlier, rule, "an earlier compaction in this project"))
    if default and precedent.overrun > default * _OVERRUN:
        source = f"an earlier session in this project ran to {precedent.overrun:,} tokens"
        figures += [
            Figure(t, Basis.INFERRED, source) for t in rule.ladder() if t >= precedent.overrun
        ]
    elif default:
        source = _TABLE if window.basis is Basis.ASSUMED else f"{_TABLE}, and {window.source}"
        figures.append(Figure(default, Basis.ASSUMED, source))
    return figures


def resolve(
    thread: Thread,
    controls: Controls,
    limits: Limits,
    feed: Feed | None = None,
    precedent: Precedent | None = None,
) -> Limit:
    if feed and thread.model and model_key(feed.model) != model_key(thread.model):
        feed = None
    window = _model_window(thread, controls, feed)
    model, client = find_model(thread.model), version(thread.version) or _NEWEST
    reactive = bool(model and (model.reactive or model.window < (window.tokens or 0)))
    rule = _Rule(
        client,
        window.tokens,
        model is not None or not controls.max_context,
        reactive and client >= _REACTIVE_SINCE and not controls.no_1m,
        controls,
    )
    started = controls.started or 0
    own = list(_own_setting(thread, limits))

    lessons = [c for c in thread.compactions if is_telling(c) and c.long == bool(thread.long)]
    lessons = [c for c in lessons if model_key(c.model or "") == model_key(thread.model or "")]
    lesson = lessons[-1] if lessons else None
    if controls.off_by and not (lesson and not started):
        tokens = window.tokens and window.tokens - _REFUSAL_MARGIN
        refusal = Figure(tokens, Basis.INFERRED, f"auto-compact is off: {controls.off_by}")
        return Limit(own[0] if own else refusal, window, auto_compact=False)

    configured = _configured(thread, rule)
    usual = _usual(rule, window, precedent or Precedent())
    believed = next(iter(configured + usual), None)
    said = _said(thread, rule, feed, believed.tokens if believed else None)
    said_at = (thread.remark and thread.remark.time) or 0
    # A resumed session has a new process: its controls outrank what the old one said and did.
    stated = own + (configured + said if said_at < started and not feed else said + configured)
    passed = thread.passed if not configured or (thread.passed_at or started) >= started else 0
    if lesson and (lesson.time or 0) < max(said_at, started if configured else 0):
        lesson = None

    candidates = stated + usual
    if lesson:
        reached = _reached(lesson)
        floor = min(lesson.passed, lesson.last or 0) if not stated else 0
        fitting = [
            f
            for f in candidates
            if floor <= (f.tokens or 0) * _OVERRUN and (f.tokens or 0) * _FAR_SHORT <= reached
        ]
        if fitting and fitting[0].basis is Basis.ASSUMED:
            source = f"{fitting[0].source}, confirmed by this session's compaction"
            fitting[0] = Figure(fitting[0].tokens, Basis.INFERRED, source)
        candidates = [
            *fitting,
            _learnt(lesson, rule, "this session's last compaction"),
            *candidates,
        ]
    for figure in candidates:
        if (figure.tokens or 0) * _OVERRUN >= passed:
            return Limit(figure, window, auto_compact=True)
    if not candidates:
        source = "the model is not in the bundled table, and nothing else gives its limit"
        return Limit(Figure(None, Basis.ASSUMED, source), window, auto_compact=True)
    tokens = next((t for t in rule.ladder() if t * _OVERRUN >= passed), None)
    source = f"the session ran past {candidates[0].tokens:,} tokens without compacting"
    return Limit(Figure(tokens, Basis.INFERRED, source), window, True, default_refuted=not stated)
