"""Tokens that their issuers mark with a prefix."""

import re

_NOT_WORDS = r"(?![a-z_-]{0,60}+(?!\w))"  # as in "sk-learn-experiments"
# What follows each prefix.
_RESTS = {
    prefix: rest
    for prefixes, rest in {
        "sk- xai- pplx- gsk_ tvly- xkeysib- dckr_pat_ sbp_ sb_secret_ figd_ tskey- pscale_ "
        "sntrys_ sntryu_ glsa_ glc_ glrt- gldt- glptt- gloas- sq0atp- sq0csp- sha256~ "
        "lsv2_ pcsk_ nvapi- hvs. hvb. dp.pt. dp.st. fo1_": _NOT_WORDS + r"[\w+=-]{16,}",
        "glpat- GOCSPX- AIza pypi-Ag PMAK- NRAK- ATATT3 AGE-SECRET-KEY-": r"[\w=-]{16,}",
        "sk_live_ sk_test_ rk_live_ rk_test_ whsec_": _NOT_WORDS + r"\w{10,}",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_": r"\w{20,}",
        "npm_ hf_ r8_ dop_v1_ doo_v1_ shpat_ shpss_ shpca_ lin_api_ ntn_ pnu_ pul- rubygems_ "
        "AKCp": r"[A-Za-z0-9]{30,}",
        "dapi": r"[a-f0-9]{32}",
        "xox xapp": r"[a-z]?-[\w-]{10,}",
        "AKIA ASIA LTAI": r"[A-Za-z0-9]{16,20}+(?![a-z])",
        "ya29.": r"[\w.-]{20,}",
        "SG.": r"[\w-]{16,32}\.[\w-]{16,}",
        "eyJ": r"[\w-]{12,}(?:\.[\w-]*){0,4}",
        "ABSK bedrock-api-key- LS0tLS1CRUdJTi": r"[\w+/=]{40,}",  # the last is PEM, in base64
    }.items()
    for prefix in prefixes.split()
}
_SHORTEST = 14  # no token is shorter
# A text without a prefix's last mark cannot hold that prefix, which rules out most at a stroke.
_BY_MARK: dict[str, list[str]] = {}
for _prefix in _RESTS:
    _BY_MARK.setdefault("" if _prefix[-1].isalnum() else _prefix[-1], []).append(_prefix)


def find(text: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    if not (long_words := " ".join([word for word in text.split() if len(word) >= _SHORTEST])):
        return spans
    possible = [group for mark, group in _BY_MARK.items() if mark in long_words]
    for prefix in [each for group in possible for each in group if each in long_words]:
        at = text.find(prefix)
        while at >= 0:
            if _starts_a_word(text[max(0, at - 3) : at]) and (
                rest := re.compile(_RESTS[prefix]).match(text, at + len(prefix))
            ):
                spans.append((at, rest.end()))
                at = rest.end() - 1
            at = text.find(prefix, at + 1)
    return spans


def _starts_a_word(before: str) -> bool:
    """An escape such as `\\n` or `%3D` ends a word too."""
    last = before[-1:]
    return not (last.isascii() and last.isalnum()) or before[-2:-1] == "\\" or before[0] == "%"
