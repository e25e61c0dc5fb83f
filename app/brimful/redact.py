"""Makes transcript text safe to store and show: no secrets and no control characters."""

import re
from functools import lru_cache

MARK = "[redacted]"
PREVIEW = 160
# Text is redacted before it is cut, with room to see the end of a secret that starts in view.
HEAD = 480
Rules = dict[tuple[str, ...], tuple[str, ...]]

_NAME = r"secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret)[_-]?key"
# From a name to its value: `A = `, `"a": `, `a := `, `'a' => `, `A: str = `.
_GAP = r"(?>(?:[ \t]|\\t){0,40})"
_IS = rf"""[0-9]{{0,3}}(?:\\?["'])?{_GAP}(?:: ?[a-zA-Z]{{1,12}} = |:=|=>|[=:]){_GAP}"""
_QUOTED = r"""\\?"[^"\n]*+"?|'[^'\n]*+'?"""
# The rest of a word. It stops short of the next field, whose name may be all that marks a secret.
_BARE = r"""(?:[^\s"',;&]++|["'](?![,:}\]])|[,;&](?![\w-]{1,60}+ ?[=:]))*"""
# For linear time, every repeat is bounded or ends its pattern. No group repeats possessively:
# before 3.11.5, Python then keeps what a failed round consumed.
# What follows each prefix of a token:
_TOKENS = {
    prefix: rest
    for prefixes, rest in {
        "sk-": r"(?![a-z-]{0,60}+(?!\w))[\w-]{16,}",  # but not "sk-learn-experiments"
        "glpat- GOCSPX- AIza pypi-AgE": r"[\w-]{16,}",
        "sk_live_ sk_test_ rk_live_ rk_test_ whsec_": r"\w{10,}",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_": r"\w{20,}",
        "npm_ hf_ gsk_ dop_v1_": r"[A-Za-z0-9]{30,}",
        "xox xapp": r"[a-z]?-[\w-]{10,}",
        "hooks.slack.com/services/": r"[\w/]{10,}",
        "AKIA ASIA": r"[A-Z0-9]{16}",
        "ya29.": r"[\w.-]{20,}",
        "SG.": r"[\w-]{16,32}\.[\w-]{16,}",
        "eyJ": r"[\w-]{12,}(?:\.[\w-]*){0,4}",
    }.items()
    for prefix in prefixes.split()
}
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"
# Patterns are tried only on text that holds one of their hints. A first group is left in place.
_ACROSS_LINES: Rules = {
    ("private key",): (
        r"()-----BEGIN [A-Z ]{0,40}PRIVATE KEY(?s:.*?)(?:-----END [A-Z ]{1,50}-----|\Z)",
    ),
    ("curl",): (r"((?: -u| --user)[ =][\"']?[^\s:]{1,100}+:)[^\s\"']++",),
}
_WITHIN_LINES: Rules = {
    ("://",): (
        r"(://[^\s/:@]{0,100}+:)(?![0-9]{1,5}/)[^\s@]{1,300}+(?:@[^\s/@]{0,100}+){0,9}(?=@)",
    ),
    ("bearer", "basic", "authorization", "sig=", "accountkey="): (
        r"((?i:bearer |basic |authorization: token |[?&]sig=|AccountKey=))"
        r"(?![a-z-]{0,60}+(?:\s|\Z))[\w.~+/=%-]{16,}",
    ),
    ("secret", "token", "pass", "credential", "key", "_pwd"): (
        # Environment style: any value is a secret.
        rf"((?:{_NAME.upper()}|_KEY|_PASS|_PWD)(?:_[A-Z0-9_]{{1,30}}+)?{_IS})"
        rf"(?:{_QUOTED}|[^\s\"'=]{_BARE})",
        # Code and configuration: quoted values, and bare ones that are no expression.
        rf"((?i:{_NAME}|secret_key_base){_IS})"
        rf"(?:{_QUOTED}|(?=[\w.]{{0,60}}+(?![(\[]))[^\s\"'=(\[{{][^\s\"',;&]{{5,}}+)",
        rf"(--(?:[a-z]{{1,20}}-)?(?:{_NAME}) )(?:{_QUOTED}|[^\s-]{_BARE})",
    ),
}
_CONTROLS = (
    r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2000}+(?:\x07|\x1b\\))"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def plain(text: str) -> str:
    """Drop terminal escapes and control characters. Newlines and tabs stay."""
    return text if text.isprintable() else re.sub(_CONTROLS, "", text)


def _hide(text: str, rules: Rules) -> str:
    lowered = text.lower()
    for hints, patterns in rules.items():
        for pattern in patterns if any(map(lowered.__contains__, hints)) else ():
            text = re.sub(pattern, rf"\1{MARK}", text)
    return text


def redact(text: str) -> str:
    """Plain text with every recognised secret replaced by MARK."""
    text = _hide(plain(text), _ACROSS_LINES)
    # Most runs of lines hold no hint, and one long search would hold up every other thread.
    runs = re.findall(r"(?s).{1,500}[^\n]*\n?", text) if len(text) > HEAD else [text]
    text = "".join([_hide(run, _WITHIN_LINES) for run in runs])
    for prefix in filter(text.__contains__, _TOKENS):
        text = re.sub(_WORD_START + re.escape(prefix) + _TOKENS[prefix], MARK, text)
    return text


def head(text: str) -> str:
    """The start of a text, still to be redacted. A cut word, which may be half a secret, goes."""
    if len(text) <= HEAD:
        return text
    start = text[: HEAD - 1]
    end = max(start.rfind(" "), start.rfind("\n"), start.rfind("\t"))
    return start[: end + 1] + "…" if end > 0 else start


def preview(text: str, width: int = PREVIEW) -> str:
    """The redacted start of a text, on one line."""
    line = " ".join(redact(head(text)).split())
    return line if len(line) <= width else line[: width - 1] + "…"


@lru_cache(maxsize=4096)
def shown(text: str | None) -> str | None:
    """A short field of a record, as it may be stored and shown."""
    return preview(text, 400) if text else None
