"""Makes transcript text safe to store and show: no secrets and no control characters.

A secret is known by its prefix (`prefixes`), by its place in a URL or a command (`places`), or by
a telling name beside it (`names`). Most text holds no hint of any of these. It then costs a few
substring searches, and no pattern is compiled.
"""

import re
from functools import lru_cache

from brimful.redact import hints, prefixes

MARK = "[redacted]"
# Raise this when the rules hide more. Text that is already stored is then redacted again.
RULES_VERSION = 3
PREVIEW = 160
# Text is redacted before it is cut, with room to see the end of a secret that starts in view.
HEAD = 480
_EDGE = 60  # how far after a secret the words that give it away can stand
_CONTROLS = (
    r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2000}+(?:\x07|\x1b\\))"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def plain(text: str) -> str:
    """Drop terminal escapes and control characters. Newlines and tabs stay."""
    is_plain = text.isprintable() or text.replace("\n", " ").replace("\t", " ").isprintable()
    return text if is_plain else re.sub(_CONTROLS, "", text)


def secret_spans(text: str) -> list[tuple[int, int]]:
    """Where each secret in a plain text starts and ends, in order. Spans may overlap."""
    spans = prefixes.find(text)
    if hints.is_one_name(text):
        return sorted(spans)
    lowered = text.replace("İ", "i").lower()  # the one letter that grows when it is lowered
    if found := [hint for hint in hints.PLACES if hint in lowered]:
        from brimful.redact import places

        spans += places.find(text, lowered, found)
    if found := hints.names(text, lowered):
        from brimful.redact import names

        spans += names.find(text, lowered, found)
    return sorted(spans)


def redact(text: str) -> str:
    """Plain text with every recognised secret replaced by MARK."""
    text = plain(text)
    kept: list[str] = []
    done = 0
    for start, end in secret_spans(text):
        if start > done or not kept:
            kept.append(text[done:start] + MARK)
        done = max(done, end)
    return "".join(kept) + text[done:]


def head(text: str) -> str:
    """The start of a text, still to be redacted. A cut word, which may be half a secret, goes."""
    if len(text) <= HEAD:
        return text
    start = text[: HEAD - 1]
    end = max(start.rfind(" "), start.rfind("\n"), start.rfind("\t"))
    return start[: end + 1] + "…" if end > 0 else start + "…"


def preview(text: str, width: int = PREVIEW) -> str:
    """The redacted start of a text, on one line."""
    text = head(text)
    line = " ".join(redact(text).split())
    if text.endswith("…") and len(line) < width + _EDGE and _was_cut(text):
        from brimful.redact import values

        # What would have marked a secret near the cut may have been cut off.
        line = line[: values.first_suspect(line, max(0, len(line) - _EDGE))].rstrip("…") + "…"
    return line if len(line) <= width else line[: width - 1] + "…"


def _was_cut(text: str) -> bool:
    """Whether `head` ended this text, rather than its writer or an earlier preview."""
    return len(text) == HEAD or text[-2:-1].isspace()


@lru_cache(maxsize=4096)
def shown(text: str | None) -> str | None:
    """A short field of a record, as it may be stored and shown."""
    return preview(text, 400) if text else None
