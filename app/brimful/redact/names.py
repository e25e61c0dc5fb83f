"""Secrets known by a telling name beside them, in any syntax.

The more a name tells, the less its value has to. Whatever is assigned to `password` is hidden,
while a value for `key` must look random. A value that is only near a name must look like a secret.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache

from brimful.redact import MARK, hints, values
from brimful.redact.values import LONGEST, QUOTE, compiled

Span = tuple[int, int]


class Tells(IntEnum):
    LITTLE = 1  # key, auth, salt: most are no secret
    SOME = 2  # token: it may be a lexer's or a model's
    SECRET = 3
    PASSWORD = 4  # a person chose it, so it may be a plain word


# Each is matched at the end of a name, whose words are in lower case and joined by spaces.
_ENDINGS = {
    Tells.PASSWORD: r"pass ?(?:w(?:or)?d|wort|phrase|code)s?|mot de passe|\bpsk|mnemonic"
    r"|(?<=\w )(?:pwd|pass(?<!first pass)(?<!second pass))|(?:root|bind|\b)pw|\bpin code"
    r"|(?:require|store|key|db|ssh)pass|\bidentified|" + "|".join(hints.FOREIGN_PASSWORDS),
    Tells.SECRET: r"secret(?: ?(?:string|key base))?|(?:api|access|private|secret|signing|master"
    r"|encryption|license|licence|shared|account|client|app|auth|jwt|hmac|subscription) ?keys?"
    r"|(?:api|access|auth|refresh|bearer|bot|private) ?token",
    Tells.SOME: r"token|\bcred(?:ential)?s?|authorization|bearer|\bpwd|\bpass|secrets",
    Tells.LITTLE: r"\bkeys?|\bo?auth|\bsalt|\bsig(?:nature)?|sess(?:ion)?id|cookie|appid|\blogin"
    r"|tokens|\bpin",
}
# After one of these words, a name is about a secret and does not hold it.
_ABOUT = (
    r" (?:file|path|dir|name|id|url|uri|endpoint|type|kind|count|len|length|size|limit|usage|ref"
    r"|field|label|header|prefix|env|var|error|policy|expir\w+|ttl|stdin|arn|budget|test)s?\b"
)
_NEW_LINE = r"[ \t]*+\\?\n[ \t\n]{0,40}+(?:\d{1,6}[→\t:-]|[+>](?=\s))?[ \t]*+"
_GAP = rf"(?:{_NEW_LINE}|[ \t]*+)"
_CLOSE = rf"(?:{QUOTE}|\*\*|\[\d{{0,4}}\]|\]){{0,3}}"
_TYPE = r"(?:\??: ?[&\w][\w&'\[\]<>|;?. ]{0,30}?|(?: As)? (?:[Ss]tring|\[\]byte))(?= ?=[^=])"
_SIGN = r"(?::=|=>|<-|[?|+!]{0,2}={1,3}|:(?!:)|：|%3[Dd])"
# Ways from a name to its value: a sign, a pair's second half, an element's text, or an argument.
_ASSIGNED = (
    rf"{_CLOSE}(?:(?:</\w{{1,20}}>|,)?{_GAP}{QUOTE}?(?:\w{{1,12}}:)?(?:--|[A-Z][a-z]{{1,12}})?"
    rf"(?:[Vv]alue|body|content){QUOTE}?(?: ?[=:]| )|</key>{_GAP}<string>"
    rf"|(?:{_TYPE})?[ \t]*+(?P<sign>{_SIGN})(?:\*\*|-(?=\w)| ?[|>][+-]?(?=\s))?"
    rf"|(?: \w{{1,20}}=\"[^\"\n]{{0,60}}\"){{0,3}}(?P<tag>>){_GAP}(?:<!\[CDATA\[)?"
    rf"|(?P<comma>(?<=[\"']),|\((?={QUOTE})))(?P<gap>{_GAP})"
    rf"(?:(?:[\w:.\[\]]{{0,20}}(?:[Ss]tr|String|from|byte|crypt)\(|[(\[]){_GAP}(?=b?{QUOTE}))?"
)
_STATED = rf"{_CLOSE}(?: (?:is|was|to|as|by|BY|ist|es|est))?:?[ \t]{_GAP}"
_IN_NAMES = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_FIRST_WORDS = ("api ", "access ", "private ", "secret ", "license ", "encryption ", "mot de ")
_ITSELF = "passw|passphrase|pwd|secret|token|key|credential"
_PROSE = (
    r"[a-z]*(?:ed|ing|ble|ly|ive|less)|wrong|(?:in)?(?:correct|valid|secure)|weak|strong|set|not|long"
    r"|short|blank|fine|ok|safe|right|present|sent|shown|there|flag|option|and|or|for|the|with|is"
)
_WORD = r"""[^\s"'`,;()\[\]{}<>|=:\\]{6,}"""
# Between a name and a value: another sentence, a line that was complete, or another field's name.
_TOO_FAR = r"[a-z]\. |[^\s:=({\\`>|]\s*\n|(?i:id|sha|hash|commit|uuid|version|path|file)\W{1,5}$"
_REACH = {Tells.SOME: 45, Tells.SECRET: 70, Tells.PASSWORD: 70}


def find(text: str, lowered: str, found: list[str]) -> Iterator[Span]:
    # An escaped line break or tab counts as a real one. Positions stay as they are.
    text = text.replace("\\r\\n", "   \n").replace("\\n", " \n").replace("\\t", "  ")
    done = 0
    for at, hint in sorted((at, hint) for hint in found for at in hints.positions(lowered, hint)):
        if at < done:
            continue
        start, done = _name_around(text, at, hint)
        if tells := _tells(text[start:done]):
            name = _Name(text, start, done, tells)
            if span := name.assigned() or name.stated() or name.nearby() or name.preceding():
                yield span
                done = max(done, span[1])


def _name_around(text: str, at: int, hint: str) -> Span:
    """The identifier around a hint, with the word before it in names such as `API key`."""
    backwards = text[max(0, at - 40) : at][::-1]
    start = at - len(backwards) + len(backwards.lstrip(_IN_NAMES))
    for first in _FIRST_WORDS if hint in ("key", "pass", "token") and start == at else ():
        if backwards[: len(first)][::-1].lower() == first:
            start -= len(first)
    end = at + len(hint)
    after = "" if hint in hints.FOREIGN_PASSWORDS else text[end : end + 60]
    return start, end + len(after) - len(after.lstrip(_IN_NAMES))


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
            return tells
    return None


class _Name:
    """A telling name in a text. Each method looks for its secret in one kind of place."""

    def __init__(self, text: str, start: int, end: int, tells: Tells) -> None:
        self.text, self.start, self.end, self.tells = text, start, end, tells
        self.name = text[start:end]
        self.before = text[max(0, start - 80) : start].rpartition("\n")[2]
        self.settled = False  # its value has been found, and was hidden before

    def _read(self, at: int) -> tuple[str, bool, str]:
        """The value at a position, whether it is quoted, and what follows it on its line."""
        start, end, quoted = values.read(self.text, at, at + LONGEST)
        self.settled |= self.text.startswith(MARK, start)
        return self.text[start:end], quoted, self.text[end : end + 20].partition("\n")[0]

    def _span(self, at: int) -> Span:
        start, end, quoted = values.read(self.text, at, len(self.text))
        value = self.text[start:end]
        if not quoted:  # leave the end of the sentence or the call that it stands in
            end = start + len(value.rstrip(".,…" if "(" in value or "{" in value else ".,…)}"))
        return start, end

    def _looks_secret(self, value: str) -> bool:
        if self.tells is Tells.LITTLE:
            return values.is_random(value, 14)
        return values.is_random(value) or values.is_password_like(value)

    def assigned(self) -> Span | None:
        """`name = value`, in the syntax of any language or file format."""
        link = compiled(_ASSIGNED).match(self.text, self.end, self.end + LONGEST)
        if not link:
            return None
        value, quoted, after = self._read(link.end())
        if values.is_stand_in(value if quoted else value.rstrip(".,;)}") or value):
            return None
        if not quoted and (values.is_code(value) or (link["comma"] or "") == ","):
            return None
        if "\n" in link["gap"] and not quoted and value.endswith(":"):
            return None  # the next field of a mapping
        if self._looks_secret(value if quoted else value.rstrip(".,…)}")):
            return self._span(link.end())
        if self._takes_words(link, value, quoted, after):
            if not quoted and re.search("(?i)phrase|mnemonic", self.name):
                return link.end(), values.line_end(self.text, link.end())
            return self._span(link.end())
        return None

    def _takes_words(self, link: re.Match[str], value: str, quoted: bool, after: str) -> bool:
        """Whether a value that looks like ordinary words is a secret all the same."""
        tight = link[0] == "="
        if tight and self.name.isupper() and self.name != "PWD":  # an environment variable
            return self.tells > Tells.LITTLE or self.name.endswith("_KEY")
        is_password = self.tells is Tells.PASSWORD or self.name.lower() in ("pass", "pwd")
        if (self.tells < Tells.SECRET and not is_password) or len(value) < 4:
            return False
        if link["tag"] and "<" not in self.before:
            return False
        if link["comma"] == ",":  # the second argument of a call, and not the next of a list
            return bool(
                re.search(r"[({] ?\W{1,2}[\w.]*$", self.before) and re.match(r"\\*. ?[)}]", after)
            )
        if link["comma"]:
            return self.name.lower().startswith(("set", "with"))
        if quoted:  # but not a label or a message about a secret
            return not compiled(rf"(?i)^(?:{_ITSELF})$|(?:{_ITSELF}).* | .*(?:{_ITSELF})").search(
                value
            )
        if compiled(rf"(?i){_ITSELF}|^[a-z]+(?-i:[A-Z_])|[,;]$").search(value):
            return False  # another variable
        if tight or re.search("(?i)phrase|mnemonic", self.name):
            return True
        return (
            self.tells >= Tells.SECRET
            and bool(re.match(r"\s*(?:$|#|</|[\"'])", after))
            and ("\n" not in link["gap"] or bool(link["tag"]))
        )

    def stated(self) -> Span | None:
        """`name value`, as in a command's flag, SQL, a netrc file or a sentence."""
        link = compiled(_STATED).match(self.text, self.end, self.end + LONGEST)
        if not link or (self.name.lower() == "identified" and "by" not in link[0].lower()):
            return None
        value, quoted, after = self._read(link.end())
        value = value if quoted else value.rstrip(".,…)}:")
        is_flag = self.name.startswith("-")
        if "\n" in link[0] and "\\" not in link[0]:
            return None
        if values.is_stand_in(value) or (not quoted and (value[0] == "-" or values.is_code(value))):
            return None
        if self.tells is Tells.SOME and not is_flag:
            secret = values.is_random(value)
        else:
            secret = self._looks_secret(value)
        if not secret and self.tells >= Tells.SECRET and len(value) >= 4:
            if is_flag or self.name.isupper() or self.tells is Tells.PASSWORD:
                secret = quoted and "`" not in link[0] + after[:1] and link[0][0] == " "
            if self.tells is Tells.PASSWORD and not quoted:
                secret = not compiled(_PROSE).fullmatch(value) and (
                    is_flag
                    or bool(
                        compiled(r"login \S+\s+$").search(
                            self.text, max(0, self.start - 80), self.start
                        )
                    )
                    or (link[0] == " is " and after[:1] in ("", ".", ","))
                )
        return self._span(link.end()) if secret else None

    def nearby(self) -> Span | None:
        """The first word soon after the name that looks like a secret."""
        if self.tells is Tells.LITTLE or self.settled:
            return None
        reach = self.end + _REACH[self.tells]
        for word in compiled(_WORD).finditer(self.text, self.end, reach + LONGEST):
            between = self.text[self.end : word.start()]
            if word.start() > reach or compiled(_TOO_FAR).search(between):
                break
            value = word[0].rstrip(".!?…*")
            if values.is_stand_in(value):
                continue
            chosen = self.tells is Tells.PASSWORD or self.name.lower().startswith("cred")
            if values.is_random(value) or (chosen and values.is_password_like(value)):
                quoted = self.text[word.start() - 1] in "\"'`"
                return self._span(word.start() - quoted)
        return None

    def preceding(self) -> Span | None:
        """`value is my password`."""
        if self.tells is Tells.LITTLE or not (" is " in self.before or " as " in self.before):
            return None
        match = compiled(
            r"(?<!\S)[\"'`]?(\S+?)[\"'`]? (?:is|as) (?:my|the|our|your) (?:\w+ )?$"
        ).search(self.before)
        if match and (
            values.is_random(match[1])
            or (self.tells is Tells.PASSWORD and values.is_password_like(match[1]))
        ):
            offset = self.start - len(self.before)
            return offset + match.start(1), offset + match.end(1)
        return None
