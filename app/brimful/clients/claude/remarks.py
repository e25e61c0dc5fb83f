"""What the client says about its own window: /context, /autocompact, /model and its notice."""

import re

from msgspec import Struct

from brimful.clients.claude.records import Record
from brimful.clients.decoding import typed
from brimful.formats import parse_tokens
from brimful.model.limit import Remark
from brimful.model.time import seconds
from brimful.redact import plain

_NUMBER = r"([0-9][0-9.,]{0,12}[km]?)"
_OUTPUT = "<local-command-stdout>"
_CHOSEN = (_OUTPUT + "Set model to", _OUTPUT + "Kept model as")


class _ContextUsage(Struct):
    raw_max_tokens: int = 0


def _window(text: str | None) -> int | None:
    tokens = parse_tokens(text)
    return tokens if tokens and 50_000 <= tokens <= 10**8 else None


def parse_context(text: str) -> tuple[int | None, int | None]:
    """The window and the auto-compact buffer in /context output, as Markdown or for a terminal."""
    text = plain(text[:20_000]).lower()
    if "context usage" not in text[:200]:
        return None, None
    total = re.search(rf"{_NUMBER} ?/ ?{_NUMBER}(?: tokens)? \([0-9]", text)
    buffer = re.search(rf"autocompact buffer[:| ]{{1,4}}{_NUMBER}", text)
    window = _window(total[2] if total else None)
    reserved = parse_tokens(buffer[1] if buffer else None)
    return window, reserved if window and reserved and reserved < window else None


def is_output(record: Record, text: str) -> bool:
    """Whether the client wrote this text. Users paste /context output too."""
    return text.startswith(_OUTPUT) or bool(record.is_meta and text.startswith("## Context"))


def read_remark(record: Record, text: str) -> Remark | None:
    time = seconds(record.timestamp)
    if record.tag == "auto_compact_window":
        near = re.search(rf"near {_NUMBER} tokens", text)
        return Remark("the client's notice", time, _window(near[1])) if near else None
    if not is_output(record, text):
        return None
    head = plain(text[:300]).removeprefix(_OUTPUT).lower()
    if head.startswith("auto-compact window"):
        said = re.search(rf"set to (?:{_NUMBER} tokens|auto)", head)
        return Remark("/autocompact", time, _window(said[1])) if said else None
    window, buffer = parse_context(text)
    if exact := typed(record.context_usage, _ContextUsage):
        window = _window(str(exact.raw_max_tokens)) or window
    return Remark("/context", time, window, buffer) if window else None


def chosen_model(text: str) -> tuple[str | None, bool] | None:
    """The model that /model output names, and whether with a 1M window. None for other text.

    An alias such as "opusplan" names no one model.
    """
    if not text.startswith(_CHOSEN):
        return None
    said = plain(text[:300]).partition("</")[0].partition("\n")[0].lower()
    long = "1m context" in said or "[1m]" in said
    if found := re.search(r"[\w./:@-]*claude-[\w.:@-]+", said):
        return found[0], long
    if found := re.search(r"\b(opus|sonnet|haiku|fable|mythos) ([0-9](?:\.[0-9]+)?)", said):
        return f"claude-{found[1]}-{found[2].replace('.', '-')}", long
    other = re.search(r"model (?:to|as) `?([\w./:@-]*[0-9-][\w./:@-]*)", said)
    return other[1] if other else None, long


def long_models(record: Record, text: str) -> list[str]:
    """The models that the head of /context output names with a 1M window."""
    head = plain(text[:1000]) if is_output(record, text) else ""
    return re.findall(r"[\w./:@-]{1,100}\[1m\]", head) if "Context Usage" in head else []
