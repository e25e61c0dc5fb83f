"""Finds the names in a text that tell of a secret, such as `DB_PASSWORD` or `API key`."""

from collections.abc import Iterator
from functools import lru_cache

from brimful.redact import hints
from brimful.redact.syntax import Name, Span, Tells
from brimful.redact.values import compiled

_SERVICES = (
    "stripe|open ?ai|anthropic|claude|gemini|google|maps|aws|azure|git ?hub|gh|git ?lab|slack"
    "|discord|telegram|twilio|send ?grid|mailgun|npm|pypi|vault|sentry|supabase|firebase|cloudflare"
)
# In capitals, any name that ends in KEY or TOKEN holds a secret, but for these everyday kinds.
_IN_CAPITALS = r"[A-Z\d_]+_(?:KEY|TOKEN)"
_EVERYDAY_KINDS = (
    r"\b(?:sort|cache|primary|foreign|partition|range|hash|row|storage|store|state|query|context"
    r"|config|meta|metadata|lookup|index|map|object|routing|hot|shortcut|escape|enter|locale|theme"
    r"|eos|bos|pad|unk|sep|cls|mask|start|end|stop) (?:key|token)$"
)
# Each is matched at the end of a name, whose words are in lower case and joined by spaces.
_ENDINGS = {
    Tells.PASSWORD: r"pass ?(?:w(?:or)?d|wort|phrase|code)s?|mot de passe|\bpsk|mnemonic"
    r"|(?<=\w )(?:pwd|pass(?<!first pass)(?<!second pass)"
    r"(?<!one pass)(?<!two pass)(?<!multi pass)(?<!single pass))"
    r"|(?:root|bind|\b)pw|\bpin code|(?:recovery|seed) ?phrase"
    r"|(?:require|store|key|db|ssh)pass|masterauth|\bidentified|"
    + "|".join(hints.FOREIGN_PASSWORDS),
    Tells.SECRET: r"secret(?: ?(?:string|key base|keys?|token))?|\w credential"
    r"|(?:api|access|private|secret|signing|master"
    r"|encryption|license|licence|shared|account|client|app|auth|jwt|hmac|subscription) ?keys?"
    r"|(?:api|access|auth|refresh|bearer|bot|private) ?token"
    rf"|\b(?:{_SERVICES}) (?:key|token)",
    Tells.SOME: r"token|\bcred(?:ential)?s?|authorization|bearer|\bpwd|\bpass|secrets"
    r"|(?:redis|basic|proxy|smtp|http|db) auth",
    Tells.LITTLE: r"\bkeys?|\bo?auth|\bsalt|\bsig(?:nature)?|sess(?:ion)?id|cookie|appid|\blogin"
    r"|tokens|\bpin|\w pat",
}
# After one of these words, a name is about a secret and does not hold it.
_ABOUT = (
    r" (?:file|path|dir|name|id|url|uri|endpoint|type|kind|count|len|length|size|limit|usage|ref"
    r"|field|label|header|prefix|env|var|error|policy|expir\w+|ttl|stdin|arn|budget|test)s?\b"
)
_IN_NAMES = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_FIRST_WORDS = (
    "api ",
    "access ",
    "private ",
    "secret ",
    "license ",
    "encryption ",
    "mot de ",
    "recovery ",
    "seed ",
)


def find(text: str, lowered: str, found: list[str]) -> Iterator[Span]:
    """The secrets beside the names that hold the hints `found`."""
    # An escaped line break or tab counts as a real one. Positions stay as they are.
    text = text.replace("\\r\\n", "   \n").replace("\\n", " \n").replace("\\t", "  ")
    places = sorted((at, hint) for hint in found for at in hints.positions(lowered, hint))
    done = 0
    for at, hint in places:
        if at < done:
            continue
        start, done = _name_around(text, at, hint.rstrip("=:"))
        tells = None if _is_everyday(text, start, done) else _tells(text[start:done])
        for span in Name(text, start, done, tells).secrets() if tells else ():
            yield span
            done = max(done, span[1])


def _name_around(text: str, at: int, hint: str) -> Span:
    """The identifier around a hint, with the word before it in names such as `API key`."""
    backwards = text[max(0, at - 40) : at][::-1]
    start = at - len(backwards) + len(backwards.lstrip(_IN_NAMES))
    for first in _FIRST_WORDS if hint in ("key", "pass", "phrase", "token") and start == at else ():
        if backwards[: len(first)][::-1].lower() == first:
            start -= len(first)
    end = at + len(hint)
    after = "" if hint in hints.FOREIGN_PASSWORDS else text[end : end + 60]
    return start, end + len(after) - len(after.lstrip(_IN_NAMES))


def _is_everyday(text: str, start: int, end: int) -> bool:
    """A closing tag, the working folder, a test's verdict, or a verb that is not SQL's."""
    name = text[start:end]
    if text.startswith(">", end) and compiled(r"</[\w:.]*$").search(text, max(0, start - 8), start):
        return True
    if name == "PASS":
        return not text.startswith("=", end)
    if name.lower() == "identified":
        return text[end : end + 4].lower() not in (" by ", " wit")
    return name in ("PWD", "OLDPWD") and not text[end + 1 : end + 2].isalnum()


@lru_cache(maxsize=2048)
def _tells(name: str) -> Tells | None:
    spaced = compiled(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\W_\d]+").sub(" ", name)
    words = spaced.lower().strip()
    for tells, ending in _ENDINGS.items():
        if match := compiled(rf"(?:{ending})\b").search(words):
            rest = words[match.end() :]
            if compiled(_ABOUT).search(rest) or compiled(r"\bpub(?:lic)? ?key").search(words):
                return None
            if rest and not name.isupper():
                return Tells.SOME if tells > Tells.SOME else Tells.LITTLE
            in_capitals = compiled(_IN_CAPITALS).fullmatch(name)
            if in_capitals and not compiled(_EVERYDAY_KINDS).search(words):
                return max(tells, Tells.SECRET)
            return tells
    return None
