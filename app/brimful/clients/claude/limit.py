"""Turns Claude Code's version, controls and own words into beliefs about a thread's limit."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from brimful.clients.claude import tail
from brimful.clients.claude.controls import (
    MAX_CONTEXT,
    NO_1M,
    PERCENT,
    Controls,
    Launch,
    WindowRule,
    launch_from,
    launch_of,
    read_controls,
)
from brimful.clients.claude.records import version
from brimful.clients.claude.rule import LONG, REACTIVE_SINCE, REFUSAL_MARGIN, STANDARD, Rule
from brimful.model.catalog import base_model, find_model, has_1m_suffix, names_model
from brimful.model.figure import Basis, Figure
from brimful.model.limit import Belief, Beliefs, Feed, LimitFacts, Origin, Remark
from brimful.model.process import Registration

_NEWEST = (10**9,)
# Earlier clients gave these a window of 200k, unless [1m] was asked for.
_CLOUD_1M_SINCE, _UNKNOWN_1M_SINCE = (2, 1, 287), (2, 1, 323)
_CLOUD_MODEL = r"^(?:[a-z-]+\.)?anthropic\.claude|^arn:aws|@[0-9]{8}|@default"
_CLOUD_RESPONSES = ("msg_bdrk_", "msg_vrtx_")
_TABLE = "the bundled table"


@lru_cache(maxsize=16)
def _usual_under(controls: str) -> dict[object, Beliefs]:
    """Most folders have the same controls, and share the beliefs that are worked out from them."""
    return {}


class Setup:
    """The flags, variables and settings files of one process, or only the files."""

    def __init__(self, root: Path | None, launch: Launch) -> None:
        self._root, self._launch = root, launch
        self._controls = Controls()
        self._at_start: tuple[WindowRule, ...] | None = None
        self._usual: dict[object, Beliefs] = {}
        self.in_view = launch.flags_known

    def read(self, folder: str | None) -> None:
        controls = read_controls(self._root, folder, self._launch)
        # A running client keeps the windows that its settings files held when it started.
        unedited = controls.started and not any(window.edited for window in controls.windows)
        if self._at_start is None and folder and unedited:
            self._at_start = tuple(window for window in controls.windows if window.read_once)
        if self._at_start is not None:
            others = [window for window in controls.windows if not window.read_once]
            controls = replace(controls, windows=(*others, *self._at_start))
        self._controls = controls
        self._usual = _usual_under(repr((controls, self._launch.variables_known)))

    def beliefs(self, facts: LimitFacts, feed: Feed | None = None) -> Beliefs:
        controls, variables_known = self._controls, self._launch.variables_known
        if not (feed or facts.remark):  # history asks for thousands of sessions, most of them alike
            key = facts.model, facts.long, facts.version, _has_cloud_response(facts)
            if key not in self._usual:
                empty = replace(facts, accepted=0)
                self._usual[key] = _beliefs(empty, controls, None, variables_known)
            if facts.accepted <= (self._usual[key].model_window.tokens or math.inf):
                return self._usual[key]
        return _beliefs(facts, controls, feed, variables_known)


def folder_of(path: str) -> str | None:
    return tail.launch_folder(path)


def setup(
    root: Path | None,
    entry: Registration | None = None,
    environment: Mapping[str, str] | None = None,
) -> Setup:
    if environment is not None:
        return Setup(root, launch_from(environment, entry))
    return Setup(root, launch_of(entry) if entry else Launch())


def _beliefs(
    facts: LimitFacts, controls: Controls, feed: Feed | None, variables_known: bool
) -> Beliefs:
    started, remark = controls.started or 0, facts.remark
    if feed and _is_stale(feed, facts, started):
        feed = None
    window = _model_window(facts, controls, feed)
    rule = _rule(facts, controls, window.tokens)
    default = _default(rule, window)

    # A resumed session has a new process, which is not bound by what the old one said.
    said_at = (remark and remark.time) or 0
    current = remark if said_at >= started else None
    # `/autocompact auto` applies at once, whatever the settings hold.
    configured = [] if current and not current.window else _configured(facts.model, rule)
    stated = list(configured)
    if said := _remarked(remark, rule):
        is_lower = not default or _tokens(said) <= _tokens(default)
        if current or (is_lower and not configured):
            stated.insert(0, said)
    fed = feed and feed.time >= said_at and _fed(feed, rule, stated[0] if stated else default)
    if fed:
        stated.insert(0, fed)

    settled = 0.0
    if fed or current:
        settled = math.inf
    elif configured and variables_known:  # so no variable in the shell is overriding them
        settled = controls.edited if configured[0].origin is Origin.SETTINGS else math.inf
    return Beliefs(
        model_window=window,
        stated=tuple(stated),
        default=default,
        ladder=tuple(rule.ladder()),
        refusal=_refusal(controls, window),
        started=started,
        reported=said_at,
        settled=settled,
        caveat=controls.left_out if controls.unreadable else None,
    )


def _tokens(belief: Belief) -> int:
    return belief.figure.tokens or 0


def _is_stale(feed: Feed, facts: LimitFacts, started: float) -> bool:
    """Whether the status line spoke of an earlier process, model or window."""
    if feed.time < max(started, facts.switched_at or 0):
        return True
    if facts.model and base_model(feed.model) != base_model(facts.model):
        return True
    if facts.long:  # with the suffix, a small window means that the client turned it down
        return feed.model_window < LONG and not has_1m_suffix(feed.model)
    # Some plans give a 200k model 1M unasked, so only a switch away from 1M contradicts that.
    model = find_model(facts.model)
    switched = facts.long is False and (has_1m_suffix(feed.model) or facts.switched_at)
    return bool(switched and model and feed.model_window > model.window)


def _has_cloud_response(facts: LimitFacts) -> bool:
    return (facts.response_id or "").startswith(_CLOUD_RESPONSES)


def _is_on_cloud(facts: LimitFacts, controls: Controls) -> bool:
    return (
        controls.cloud
        or _has_cloud_response(facts)
        or any(re.search(_CLOUD_MODEL, name or "") for name in (facts.model, controls.model))
    )


def _usual_window(facts: LimitFacts, controls: Controls) -> Figure:
    """The window that this version gives the model when nothing asks for another."""
    model, client = find_model(facts.model), version(facts.version) or _NEWEST
    if model is None and facts.model and client < _UNKNOWN_1M_SINCE:
        source = "what this version of Claude Code gives a model that it does not know"
        return Figure(STANDARD, Basis.ASSUMED, source)
    if model is None:
        return Figure(None, Basis.ASSUMED, "the model is not in the bundled table")
    held_back = client < _CLOUD_1M_SINCE and base_model(facts.model) != "sonnet-5"
    if held_back and model.window > STANDARD and _is_on_cloud(facts, controls):
        source = "what this version of Claude Code gives a model on Bedrock, Vertex or Foundry"
        return Figure(STANDARD, Basis.ASSUMED, source)
    return Figure(model.window, Basis.ASSUMED, _TABLE)


def _model_window(facts: LimitFacts, controls: Controls, feed: Feed | None) -> Figure:
    asked = controls.model or ""
    if feed:
        window = Figure(feed.model_window, Basis.OBSERVED, "the status line")
    elif controls.max_context and (controls.no_compact or not find_model(facts.model)):
        window = Figure(controls.max_context, Basis.INFERRED, controls.where(MAX_CONTEXT)[0])
    elif controls.no_1m:
        window = Figure(STANDARD, Basis.INFERRED, controls.where(NO_1M)[0])
    elif facts.long:
        window = Figure(LONG, Basis.INFERRED, "[1m] in the session")
    elif facts.long is None and has_1m_suffix(asked) and names_model(asked, facts.model or asked):
        window = Figure(LONG, Basis.INFERRED, "[1m] in Claude Code's model setting")
    else:
        window = _usual_window(facts, controls)
    held = max(facts.accepted, (facts.remark and facts.remark.window) or 0)
    if window.tokens and held > window.tokens:
        source = f"the session has had room for {held:,} tokens"
        return Figure(LONG if held <= LONG else None, Basis.INFERRED, source)
    return window


def _rule(facts: LimitFacts, controls: Controls, window: int | None) -> Rule:
    model, client = find_model(facts.model), version(facts.version) or _NEWEST
    reactive = bool(model and (model.reactive or model.window < (window or 0)))
    return Rule(
        client=client,
        model_window=window,
        known=bool(model or not controls.max_context),
        reactive=reactive and client >= REACTIVE_SINCE and not controls.no_1m,
        controls=controls,
    )


def _default(rule: Rule, window: Figure) -> Belief | None:
    if not (tokens := rule.default()):
        return None
    source = window.source if window.basis is Basis.ASSUMED else f"{_TABLE}, and {window.source}"
    origin = rule.controls.where(NO_1M)[1] if rule.controls.no_1m else Origin.DEFAULT
    return Belief(Figure(tokens, Basis.ASSUMED, source), origin)


def _refusal(controls: Controls, window: Figure) -> Belief | None:
    if not controls.off_by:
        return None
    tokens = window.tokens and window.tokens - REFUSAL_MARGIN
    figure = Figure(tokens, Basis.INFERRED, f"auto-compact is off: {controls.off_by}")
    is_variable = controls.off_by.isupper()
    origin = controls.where(controls.off_by)[1] if is_variable else Origin.SETTINGS
    return Belief(figure, origin, controls.edited)


def _configured(model: str | None, rule: Rule) -> list[Belief]:
    """The limit that flags, variables or settings set, and what holds if the client missed it."""
    controls, found = rule.controls, []

    def add(tokens: int | None, basis: Basis, source: str, origin: Origin) -> None:
        if tokens:
            found.append(Belief(Figure(tokens, basis, source), origin, controls.edited))

    for window in controls.windows:
        if window.model is None or names_model(window.model, model or ""):
            tokens = rule.trigger(window.tokens) if window.tokens else rule.default()
            also = f", and {controls.where(PERCENT)[0]}" if controls.percent else ""
            add(tokens, Basis.INFERRED, window.source + also, window.origin)
            if not window.edited:
                break
    else:
        if found:
            add(rule.default(), Basis.ASSUMED, _TABLE, Origin.DEFAULT)
        elif controls.percent and not rule.reactive:
            add(rule.default(), Basis.INFERRED, *controls.where(PERCENT))
    return sorted(found, key=_tokens)


def _remarked(remark: Remark | None, rule: Rule) -> Belief | None:
    if not (remark and remark.window):
        return None
    figure = Figure(rule.at_window(remark.window), Basis.INFERRED, remark.source)
    if remark.buffer and figure.tokens != remark.window and not rule.controls.percent:
        figure = Figure(remark.window - remark.buffer, Basis.OBSERVED, remark.source)
    return Belief(figure, Origin.REPORTED)


def _roundest(low: float, high: float) -> int:
    """Windows are set by people, who choose round numbers."""
    multiples = (math.ceil(low / step) * step for step in (100_000, 50_000, 10_000))
    return next((multiple for multiple in multiples if multiple <= high), int(low))


def _fed(feed: Feed, rule: Rule, believed: Belief | None) -> Belief | None:
    """Current clients give a whole percentage of the compact window, which can refute a belief."""
    percent = feed.used_percentage or 0
    if rule.client < REACTIVE_SINCE or not 3 <= percent < 100 or not feed.input_tokens:
        return None
    low, high = (100 * feed.input_tokens / (percent + side) for side in (0.5, -0.5))
    if believed and rule.at_window(int(low)) <= _tokens(believed) <= rule.at_window(int(high) + 1):
        return None
    figure = Figure(rule.at_window(_roundest(low, high)), Basis.INFERRED, "the status line")
    return Belief(figure, Origin.REPORTED)
