"""Reads a value, and judges whether it looks like a secret or like code and prose."""

import re
from functools import cache

# Patterns are compiled when first used. For linear time, each is tried on a bounded stretch of
# text. No group repeats possessively: before 3.11.5, Python keeps what a failed round consumed.
compiled = cache(re.compile)
LONGEST = 200  # of a value, only this much is judged
QUOTE = r"""(?:\\{0,7}+["'`]|&quot;|[“‘«])"""
_STAND_IN = (
    r"\$\{.*|\$\(.*|\$[A-Z_][A-Z0-9_]*|\$[a-z_][A-Za-z_:]*|\$\d|[#%]?\{.*\}|\{\{.*|<.*>|<[a-z]+|%\w*%?"
    r"|[,)+;] .*| .*|\)\W*"  # the code after a string that ends in a name
    r"|[\W_xX]*|\[\w*\]|\S{0,12}(?:\.\.\.|\*\*\*)|(?:~|\.\.?|/[a-z]+(?!.*[+=])|[a-z]+:/)/\S*"
    r"|(?i:(?:your|insert|enter)[ _-].*|.*[_-]here|redacted|true|false|null|nil|none|undefined"
    r"|yes|no|on|off|str|string|text|bytes|int|bool|boolean|number|any|unknown|required|optional"
    r"|write|read|inherit|include|omit|same-origin|empty|missing|hidden|value|await|new)"
)
_CODE = (
    r"[&*!@$]?[A-Za-z_]\w*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)+(?=[(\[{])"  # a method
    r"|[&*!@$]?[A-Za-z_]+\d{0,3}(?=!?\(|\[['\"\w:-]+(?:\]|$)|<[A-Za-z]|\{|\[\]?$)"  # a call
    r"|[&*!@$]?[A-Za-z_]+\d?(?:(?:\??\.|::|->)[A-Za-z_]+\d?)+\W*$"  # an attribute
    r"|[&*!@:][A-Za-z_]+\W*$|[(\[{]+(?=[A-Za-z_.\]\"']*+(?:[^\w]|$))"
)
# Written like a variable or an attribute, as many passwords also are.
_LIKE_A_REFERENCE = r"[$@!*&][A-Za-z]*[a-z][A-Za-z]*|[A-Za-z]+\d*(?:\.[A-Za-z]+\d*)+"
_REFERS = (
    r"(?i:passw|passphrase|pwd|secret|token|key|cred|auth|\b(?:db)?(?:pass|pw)\b|\bvalue\b)"
    r"|^\W?(?i:self|this|cls|config|conf|cfg|settings|options|opts|args|params|props|env|process|os"
    r"|req|request|form|data|input|var|local|module|each|str|string|vault|ref|sub|null|[a-z])\b"
)
_UNSAYABLE = r"[^aeiouy]{5}|^[^aeiouy]*$|q[^ul]|j[^aeious]"
# An algorithm, a file, a quantity, a flag or an address.
_TECHNICAL = (
    r"(?i)(?:[\w./-]*[_./-])?(?:sha|md|base|utf|aes|rsa|argon|pbkdf|oauth|u?int|float|x|ed|pkcs"
    r"|rfc|iso|ipv|v|http|tls|win|python|log|es|hs|rs|cve)-?\d[\w./-]*|.*\.[a-z]{1,5}(?::[\d-]+)*"
    r"|.*/.*/.*|[\d.]+(?:-[a-z]+|[a-z]{1,3})|--?[a-z].*|[\w.+-]+@[\w-]+\.[\w.]+"
)


def is_stand_in(value: str) -> bool:
    """A variable, a placeholder, a path, a type or a keyword."""
    return bool(compiled(_STAND_IN).fullmatch(value))


def is_code(value: str) -> bool:
    """An unquoted call, attribute, subscript, pointer or path in a module."""
    start = compiled(_CODE).match(value)
    if not start or compiled(r"[#%^~]|\w[@$!]\w").search(value):
        return False
    return not _is_jumbled(start[0], 6)


def only_resembles_code(value: str) -> bool:
    """True of `john.doe` and `$unshine`, but not of `user.password`, `self.x` or `$token`."""
    return bool(compiled(_LIKE_A_REFERENCE).fullmatch(value)) and not compiled(_REFERS).search(
        value
    )


def is_random(value: str, shortest: int = 10) -> bool:
    """Whether a machine drew it: it is long, and little of it reads as words."""
    if len(value) < shortest or not compiled(r"[\w+/=.~%:|$-]+", re.ASCII).fullmatch(value):
        return False
    if compiled(r"[\d.:TZ+_/-]+$|(?![A-Za-z\d]{20}).*\.[a-z]{1,5}(?::\d+)*$|.*://").match(value):
        return False  # a number, a time, a file or an address
    if compiled(r"[a-z]\w{0,12}(?:\.[A-Za-z_]+)+|[a-z_]*_[a-z_]*|\w*Passw\D*").fullmatch(value):
        return False  # a name in code
    if len(value) < 14 and value.isalpha():
        return _is_jumbled(value, shortest)
    if compiled(r"(?:0x)?[0-9a-fA-F-]+").fullmatch(value):
        return True
    longest_run = max(map(len, compiled(r"[\W_]").split(value)))
    if longest_run < 5:
        return False
    words = compiled(r"[A-Z]?[a-z]{3,}|(?<![a-z\d])[A-Z]{3,}(?![a-z\d])").findall(value)
    readable = sum(len(word) for word in words if not compiled(_UNSAYABLE).search(word.lower()))
    share = readable / sum(map(str.isalnum, value))
    return (share < 0.6 or _is_jumbled(value, 12)) if longest_run >= 10 else share < 0.35


def _is_jumbled(value: str, shortest: int) -> bool:
    """Whether it changes between capitals, small letters and digits more often than names do."""
    pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(value)
    letters = sum(map(len, pieces))
    return letters >= shortest and letters < 2.7 * len(pieces) and not value.islower()


def is_password_like(value: str) -> bool:
    """Whether it is random, or has digits or marks among its letters as made-up passwords do."""
    if len(value) < 6 or is_stand_in(value) or is_code(value):
        return False
    if is_random(value):
        return True
    if compiled(_TECHNICAL).fullmatch(value) or not compiled(r"[A-Za-z]").search(value):
        return False
    return bool(compiled(r"\d|\w[!#$%^&*@]+\w|[a-z][A-Z]\w*!$").search(value))


def read(text: str, at: int, limit: int) -> tuple[int, int, bool]:
    """The span of the value at a position, without its quotes, and whether it has any."""
    if opening := compiled(rf"(?:[bruf@LN](?=[\"']))?(\"\"\"|'''|{QUOTE})").match(text, at, limit):
        start, quote = opening.end(), opening[1]
        if len(quote) == 3 and quote[0] != "\\":
            start += len(text[start : start + 40]) - len(text[start : start + 40].lstrip())
        closing = {"“": "”", "‘": "’", "«": "»"}.get(quote, quote)
        end = compiled(rf"(?<!\\){re.escape(closing)}|\n").search(text, start, limit)
        return start, end.start() if end else min(limit, len(text)), True
    # It ends at a space, or where the next field, a closing tag or an enclosing string's end is.
    end = compiled(
        r"""\s|[,;&](?:[\w.-]{1,40}+(?: \w{1,10})? ?[=:]|["'][\w.-]{1,40}+["']|\s|$)|</|\]\]>"""
        r"""|\\*["'`](?:[\s,:;)}\]>]|$)|[，。]"""
    ).search(text, at, limit)
    return at, end.start() if end else min(limit, len(text)), False


def first_suspect(line: str, start: int) -> int:
    """Where the first word from `start` on begins that could be a secret, or the line's end."""
    for word in compiled(r"""[^\s"'`,;=:/]+""").finditer(line):
        cut = word[0].endswith("…") and word[0][:-1].isascii()
        if word.start() and word.end() > start and (cut or is_password_like(word[0][:LONGEST])):
            return word.start()
    return len(line)
