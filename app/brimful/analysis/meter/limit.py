"""The limit: the client's rule, applied to the best source at hand, corrected by what happened."""

from collections.abc import Iterator

from msgspec import Struct

from brimful.analysis.meter.thread import Thread
from brimful.clients.claude.controls import MAX_CONTEXT, NO_1M, PERCENT, Controls
from brimful.clients.claude.records import version
from brimful.clients.claude.rule import LONG, REACTIVE_SINCE, REFUSAL_MARGIN, STANDARD, Rule
from brimful.model.catalog import find_model, has_1m_suffix, model_key, names_model
from brimful.model.figure import Basis, Figure
from brimful.model.limit import Compaction, Feed, Limit, Remark
from brimful.paths import expand
from brimful.settings import Limits

_NEWEST = (10**9,)
# The client compacts a large session that has been idle for about 54 minutes, full or not.
_IDLE = 45 * 60
_OVERRUN = 1.02  # the client's estimate and the API's count differ a little
_FAR_SHORT = 0.94
_FAR_PAST = 1.1  # less can be a compaction that failed, and was tried again
_TABLE = "the bundled table"


class Precedent(Struct, frozen=True):
    """What recent sessions of the same project and model did."""

    compaction: Compaction | None = None
    overrun: int = 0  # how far one ran past the default
    overrun_at: float = 0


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


def _own_setting(thread: Thread, folder: str | None, limits: Limits) -> Iterator[Figure]:
    cwd = (folder or thread.cwd or "").replace("\\", "/") + "/"
    for project in sorted(limits.projects, key=len, reverse=True):
        if cwd.startswith(str(expand(project)).replace("\\", "/").rstrip("/") + "/"):
            yield Figure(limits.projects[project], Basis.INFERRED, "your setting for this project")
    for name in sorted(limits.models, key=len, reverse=True):
        if thread.model and names_model(name, thread.model):
            yield Figure(limits.models[name], Basis.INFERRED, "your setting for this model")


def _roundest(low: float, high: float) -> int | None:
    for step in 100_000, 50_000, 10_000:
        if (multiple := -int(-low // step) * step) <= high:
            return multiple
    return None


def _remarked(remark: Remark | None, rule: Rule) -> Figure | None:
    if not (remark and remark.window):
        return None
    tokens = rule.at_window(remark.window)
    if remark.buffer and tokens != remark.window and not rule.controls.percent:
        return Figure(remark.window - remark.buffer, Basis.OBSERVED, remark.source)
    return Figure(tokens, Basis.INFERRED, remark.source)


def _fed(feed: Feed | None, rule: Rule, believed: Figure | None) -> Figure | None:
    """Current clients give a whole percentage of the compact window, which can refute a belief."""
    percent = feed.used_percentage or 0 if feed else 0
    if not feed or rule.client < REACTIVE_SINCE or not 3 <= percent < 100:
        return None
    low, high = (100 * feed.input_tokens / (percent + side) for side in (0.5, -0.5))
    if believed and rule.at_window(int(low)) <= (believed.tokens or 0) <= rule.at_window(
        int(high) + 1
    ):
        return None
    window = _roundest(low, high) or int(low)
    return Figure(rule.at_window(window), Basis.INFERRED, "the status line") if window else None


def _configured(model: str | None, rule: Rule) -> list[Figure]:
    """The window that flags, variables or settings set, and what holds if the client missed it."""
    figures = []
    for window in rule.controls.windows:
        if window.model is None or names_model(window.model, model or ""):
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


def _learnt(compaction: Compaction, rule: Rule, source: str) -> Figure:
    """The limit lies between the last context that was sent on and the one that was not."""
    last = compaction.last or 0
    low = compaction.passed if 0.8 * last < compaction.passed <= last else last - 2_000
    window = _roundest(low + rule.buffer, _reached(compaction) + rule.buffer + 1_000)
    return Figure(window - rule.buffer if window else last, Basis.INFERRED, source)


def _usual(rule: Rule, window: Figure, precedent: Precedent) -> list[Figure]:
    """The default, unless other sessions show that this user's differs."""
    default, earlier, overrun = rule.default(), precedent.compaction, precedent.overrun
    higher = [tokens for tokens in rule.ladder() if tokens >= overrun > (default or overrun)]
    since = earlier if earlier and (earlier.time or 0) > precedent.overrun_at else None
    if higher and not (since and _reached(since) < _FAR_SHORT * higher[0]):
        source = f"an earlier session in this project ran to {overrun:,} tokens"
        return [Figure(tokens, Basis.INFERRED, source) for tokens in higher]
    figures = []
    if earlier and _reached(earlier) < _FAR_SHORT * (default or 10**9):
        figures.append(_learnt(earlier, rule, "an earlier compaction in this project"))
    if default:
        source = _TABLE if window.basis is Basis.ASSUMED else f"{_TABLE}, and {window.source}"
        figures.append(Figure(default, Basis.ASSUMED, source))
    return figures


def _lesson(thread: Thread) -> Compaction | None:
    """This thread's last compaction that marks the limit of its present model."""
    model = model_key(thread.model or ""), bool(thread.long)
    same = (c for c in reversed(thread.compactions) if (model_key(c.model or ""), c.long) == model)
    return next(filter(is_telling, same), None)


def _corrected(
    believed: list[Figure], lesson: Compaction, rule: Rule, stated: bool
) -> list[Figure]:
    """The beliefs that a compaction fits go first, then what it shows by itself."""
    floor = 0 if stated else min(lesson.passed, lesson.last or 0) / _OVERRUN
    fitting = [f for f in believed if floor <= (f.tokens or 0) <= _reached(lesson) / _FAR_SHORT]
    if fitting and fitting[0].basis is Basis.ASSUMED:
        source = f"{fitting[0].source}, confirmed by this session's compaction"
        fitting[0] = Figure(fitting[0].tokens, Basis.INFERRED, source)
    return [*fitting, _learnt(lesson, rule, "this session's last compaction"), *believed]


def _passed(thread: Thread, started: float) -> int:
    """The largest context that the client now running has sent on from."""
    if (thread.passed_at or started) >= started:
        return thread.passed
    last = thread.last
    return last.context - last.growth if last and last.growth and (last.time or 0) >= started else 0


def resolve(
    thread: Thread,
    controls: Controls,
    limits: Limits,
    feed: Feed | None = None,
    precedent: Precedent | None = None,
) -> Limit:
    # A resumed session has a new process, which what the old one said and did does not bind.
    started = controls.started or 0
    if feed and (
        feed.time < started or model_key(feed.model) != model_key(thread.model or feed.model)
    ):
        feed = None
    window = _model_window(thread, controls, feed)
    model, client = find_model(thread.model), version(thread.version) or _NEWEST
    reactive = bool(model and (model.reactive or model.window < (window.tokens or 0)))
    reactive = reactive and client >= REACTIVE_SINCE and not controls.no_1m
    rule = Rule(client, window.tokens, bool(model or not controls.max_context), reactive, controls)
    own, lesson = list(_own_setting(thread, controls.folder, limits)), _lesson(thread)
    if controls.off_by and not (lesson and (lesson.time or 0) > max(started, controls.edited)):
        tokens = window.tokens and window.tokens - REFUSAL_MARGIN
        refusal = Figure(tokens, Basis.INFERRED, f"auto-compact is off: {controls.off_by}")
        return Limit(own[0] if own else refusal, window, auto_compact=False)

    remark, said_at = thread.remark, thread.remark.time or 0 if thread.remark else 0
    current = remark is not None and said_at >= started
    # `/autocompact auto` applies at once, whatever the settings hold.
    configured = [] if current and remark and not remark.window else _configured(thread.model, rule)
    usual = _usual(rule, window, precedent or Precedent())
    said = _remarked(remark, rule)
    if (
        said
        and not current
        and (configured or (usual and (usual[0].tokens or 0) < (said.tokens or 0)))
    ):
        said = None
    stated = [said, *configured] if said else configured
    if (
        feed
        and feed.time >= said_at
        and (fed := _fed(feed, rule, next(iter(stated + usual), None)))
    ):
        stated = [fed, *stated]
    stated = own + stated

    candidates, passed = stated + usual, _passed(thread, started)
    if lesson and (lesson.time or 0) >= max(said_at, started if configured else 0):
        corrected = _corrected(candidates, lesson, rule, bool(stated))
        lower = not candidates or (corrected[0].tokens or 0) <= (candidates[0].tokens or 0)
        candidates = corrected if lower or (lesson.time or 0) >= started else candidates
    for figure in candidates:
        if (figure.tokens or 0) * _OVERRUN >= passed:
            return Limit(figure, window, auto_compact=True)
    if not candidates:
        source = "the model is not in the bundled table, and nothing else gives its limit"
        return Limit(Figure(None, Basis.ASSUMED, source), window, auto_compact=True)
    tokens, refuted = (
        next((t for t in rule.ladder() if t * _OVERRUN >= passed), None),
        candidates[0].tokens or 0,
    )
    figure = Figure(
        tokens, Basis.INFERRED, f"the session ran past {refuted:,} tokens without compacting"
    )
    return Limit(
        figure, window, True, overrun=passed if not stated and passed > _FAR_PAST * refuted else 0
    )
