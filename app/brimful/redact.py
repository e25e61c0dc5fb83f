"""Makes transcript text safe to store and show: no secrets and no control characters."""

import re
from functools import cache, lru_cache

MARK = "[redacted]"
PREVIEW = 160
# Text is redacted before it is cut, with room to see the end of a secret that starts in view.
HEAD = 480

_NAME = r"secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret)[_-]?key"
_IS = r"""(?:\\?["'])? {0,3}[=:] {0,3}"""
_QUOTED = r"""\\?"[^"\n]*+"?|'[^'\n]*+'?"""
# For linear time, every repeat is bounded or ends its pattern. A `keep` group is left in place.
_SECRETS = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END [A-Z ]{1,50}-----|\Z)",
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?:"
    r"sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}|whsec_\w{16,}"
    r"|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}"
    r"|x(?:ox[a-z]|app)-[\w-]{10,}|hooks\.slack\.com/services/[\w/]{10,}"
    r"|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}"
    r"|(?:npm|hf|gsk|dop_v1)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|SG\.[\w-]{16,32}\.[\w-]{16,}"
    r"|eyJ[\w-]{12,}(?:\.[\w-]*){0,4})",
    r"(?P<keep>://[^\s/:@]{0,100}+:)[^\s/]{1,300}(?=@)",
    r"(?P<keep>(?:Bearer|Basic|[?&]sig=|AccountKey=) ?)"
    r"(?![a-z-]{0,60}+(?:\s|\Z))[\w.~+/=%-]{16,}",
    # Environment style: any value is a secret.
    rf"(?P<keep>(?:{_NAME.upper()}|_KEY|_PASS|_PWD)(?:_[A-Z0-9_]{{1,30}}+)?{_IS})"
    rf"(?:{_QUOTED}|[^\s\"'=]\S*+)",
    # Code and configuration: quoted values, and bare ones that are no expression.
    rf"(?P<keep>(?i:{_NAME}){_IS})"
    rf"(?:{_QUOTED}|(?=[\w.]{{0,60}}+(?![(\[]))[^\s\"'=(\[{{][^\s\"',;&]{{5,}}+)",
    rf"(?P<keep>--(?:[a-z]{{1,20}}-)?(?:{_NAME}) )(?:{_QUOTED}|[^\s-]\S*+)",
)
_CONTROLS = (
    r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2000}+(?:\x07|\x1b\\))"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


@cache
def _compiled() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(s), rf"\g<keep>{MARK}" if "<keep>" in s else MARK) for s in _SECRETS]


def plain(text: str) -> str:
    """Drop terminal escapes and control characters. Newlines and tabs stay."""
    return text if text.isprintable() else re.sub(_CONTROLS, "", text)


def redact(text: str) -> str:
    """Plain text with every recognised secret replaced by MARK."""
    text = plain(text)
    for pattern, replacement in _compiled():
        text = pattern.sub(replacement, text)
    return text


def preview(text: str, width: int = PREVIEW) -> str:
    """The redacted start of a text, on one line."""
    head = text[:HEAD]
    if len(text) >= HEAD and " " in head:
        head = head.rpartition(" ")[0] + " …"  # a cut word may be half a secret
    line = " ".join(redact(head).split())
    return line if len(line) <= width else line[: width - 1] + "…"


@lru_cache(maxsize=4096)
def shown(text: str | None) -> str | None:
    """A short field of a record, as it may be stored and shown."""
    return preview(text, 400) if text else None
