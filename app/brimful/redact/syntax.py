"""Finds the value that goes with a telling name, in any syntax.

The more a name tells, the less its value has to. Whatever is assigned to `password` is hidden,
while a value for `key` must look random. A value that is only near a name must look like a secret.
"""

import re
from collections.abc import Iterator
from enum import IntEnum

from brimful.redact import MARK, stated, values
from brimful.redact.values import LONGEST, QUOTE, compiled

Span = tuple[int, int]


class Tells(IntEnum):
    """How strongly a name says that its value is a secret."""

    LITTLE = 1  # key, auth, salt: most are no secret
    SOME = 2  # token: it may be a lexer's or a model's
    SECRET = 3
    PASSWORD = 4  # a person chose it, so it may be a plain word


_NEW_LINE = r"[ \t]*+\\?\n[ \t\n]{0,40}+(?:\d{1,6}[→\t:-]|[+>](?=\s))?[ \t]*+"
_GAP = rf"(?:{_NEW_LINE}|[ \t]*+)"
_CLOSE = rf"(?:{QUOTE}|\*\*|\[\d{{0,4}}\]|\]){{0,3}}"
_TYPE = (
    r"(?:\??: ?[&\w][\w&'\[\]<>|;?. ]{0,30}?|(?: As)? (?:[Ss]tring|\[\]byte)"
    r"| \{ ?get;[\w; ]{0,30}\}"
    r"|(?i:(?: constant)? (?:n?varchar2?|text)(?:\(\d{1,5}\))?))(?= ?:?=[^=])"
)
_SIGN = r"(?::=|=>|<-|[?|+!]{0,2}={1,3}|\?\?|\|\||:(?!:)|：|%3[Dd])"
# Ways from a name to its value: a sign, a pair's second half, an element's text, or an argument.
_ASSIGNED = (
    rf"{_CLOSE}(?:(?:</\w{{1,20}}>|,)?{_GAP}{QUOTE}?(?:\w{{1,12}}:)?(?:--|[A-Z][a-z]{{1,12}})?"
    rf"(?:[Vv]alue|body|content){QUOTE}?(?: ?[=:]| )|</key>{_GAP}<string>"
    r"| \{[^{}]{0,150}?\sdefault *="
    rf"|(?:{_TYPE})?[ \t]*+(?P<sign>{_SIGN})(?:\*\*|-(?=[\w\[])|(?P<block> ?[|>][+-]?(?=\s)))?"
    rf"|(?: \w{{1,20}}=\"[^\"\n]{{0,60}}\"){{0,3}}(?P<tag>>){_GAP}(?:<!\[CDATA\[)?"
    rf"|(?P<comma>(?<=[\"']),|,(?= ?\"[^\"]{{1,80}}\"\}})|\((?={QUOTE})))(?P<gap>{_GAP})"
    rf"(?:(?:(?:new )?[\w:.\[\]]{{0,30}}"
    r"(?:[Ss]tr|String|from|[Bb]ytes?|crypt|Secret|encode)\(|[(\[])"
    rf"{_GAP}(?=b?{QUOTE}))?"
)
# A verb may come between, or the digit with which a router's configuration names its cipher.
_STATED = rf"{_CLOSE}(?: (?:to|as|by|BY|{stated.IS}|\d))?:?[ \t]{_GAP}"
# "password for the staging database is", "password has been set to"
_DESCRIBED = (
    r"(?:(?: \w{1,12}){0,3} (?:for|of|on|to)(?: [^\s:]{1,40}){1,4}?(?: is(?: now)?:?|:)"
    r"| ?\([^()\n]{1,30}\):"
    r"|(?: (?:is|was|has|been|now|still|just|should|will)){1,3}"
    r"(?: be| (?:set|reset|changed) to)?:?) "
)
_SECRET_WORD = "passw|passphrase|pwd|secret|token|key|credential"
_ITSELF = rf"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:{_SECRET_WORD})(?i:ord|d)?s?(?![a-z])"
# A label or a message about a secret.
_LABEL = (
    rf"(?i)^(?:{_SECRET_WORD})(?:ord)?$|(?:passw|token|credential).* "
    rf"| .*(?:(?:{_SECRET_WORD})\b|passw)"
)
_IS_MY = r"(?<!\S)[\"'`]?(\S+?)[\"'`]? (?:is|as) (?:my|the|our|your) (?:\w+ )?$"
_ONLY_ADJACENT = ("pass", "pwd", "identified")  # they have everyday meanings too
_SMALL_WORDS = "a|an|of|to|be|if|in|as|at|by|on|else|string|str"
_PHRASE = r"(?m)[\w!@$%&*-]++(?: [\w!@$%&*-]++)+(?= *$)"
_NEXT_IN_LIST = rf"{QUOTE},\s{{0,40}}+(?:{QUOTE}[\w.@-]{{1,40}}{QUOTE}: ?)?(?={QUOTE})"
_WORD = r"""[a-z]{2,9}://\S*|[^\s"'`,;()\[\]{}<>|=:\\]{6,}"""
# Between a name and a value: another sentence, a line that was complete, or another field's name.
_TOO_FAR = r"[a-z]\. |[^\s:=({\\`>|]\s*\n|(?i:id|sha|hash|commit|uuid|version|path|file)\W{1,5}$"
_REACH = {Tells.LITTLE: 30, Tells.SOME: 45, Tells.SECRET: 90, Tells.PASSWORD: 70}


class _Value:
    def __init__(self, text: str, quoted: bool, after: str) -> None:
        self.text, self.quoted = text, quoted
        self.after = after  # what follows it on its line


class Name:
    """A telling name in a text. Its secret is looked for in the likeliest places first."""

    def __init__(self, text: str, start: int, end: int, tells: Tells) -> None:
        self.text, self.start, self.end, self.tells = text, start, end, tells
        self.name = text[start:end]
        self.before = text[max(0, start - 80) : start].rpartition("\n")[2]
        self.settled = False  # its value has been found, and was hidden before

    def secrets(self) -> Iterator[Span]:
        span = (
            self._assigned()
            or self._stated(_STATED)
            or self._stated(_DESCRIBED)
            or self._nearby()
            or self._preceding()
        )
        while span:
            yield span
            # A plural names a list, and `user, password = ...` assigns a pair.
            several = self.name.endswith(("s", "S")) or self.before.endswith(", ")
            span = self._next_in_list(span[1]) if several else None

    def _next_in_list(self, end: int) -> Span | None:
        link = compiled(_NEXT_IN_LIST).match(self.text, end, end + LONGEST)
        if link and self._looks_secret(self._read(link.end()).text):
            return self._span(link.end())
        return None

    def _read(self, at: int) -> _Value:
        start, end, quoted = values.read(self.text, at, at + LONGEST)
        self.settled |= self.text.startswith(MARK, start)
        text = self.text[start:end] if quoted else self.text[start:end].rstrip(".,…)}:")
        end = start + len(text)
        return _Value(text, quoted, self.text[end : end + 20].partition("\n")[0])

    def _span(self, at: int) -> Span:
        start, end, quoted = values.read(self.text, at, len(self.text))
        value = self.text[start:end]
        if not quoted:  # leave the end of the sentence or the call that it stands in
            end = start + len(value.rstrip(".,…" if "(" in value or "{" in value else ".,…)}"))
        return start, end

    def _looks_secret(self, value: str) -> bool:
        if self.tells is Tells.LITTLE and not self.name.endswith("_KEY"):
            # A cache's key is often joined from words and a hash.
            return values.is_random(value, 14) and not compiled(r"[a-z]{4}-.*[a-z]{4}-").match(
                value
            )
        return values.is_random(value) or values.is_password_like(value)

    def _assigned(self) -> Span | None:
        """`name = value`, in the syntax of any language or file format."""
        link = compiled(_ASSIGNED).match(self.text, self.end, self.end + LONGEST)
        if not link:
            return None
        value = self._read(link.end())
        if value.text.startswith((MARK + "&", MARK + ",", MARK + ";")):
            return self._span(link.end())  # earlier rules hid only the start of it
        if link["sign"] and "\n" not in link["gap"] and self._is_disguised(link[0], value):
            return self._span(link.end())
        if values.is_stand_in(value.text):
            return None
        if not value.quoted and (link["comma"] or values.is_code(value.text)):
            return None
        if "\n" in link["gap"] and value.after.startswith(":"):
            return None  # the next field of a mapping
        if link["sign"] and not value.quoted and (span := self._phrase(link.end())):
            return span
        if self._looks_secret(value.text) or self._takes_words(link, value):
            return self._span(link.end())
        return None

    def _is_disguised(self, link: str, value: _Value) -> bool:
        """Whether it is a secret that reads like a variable, with no code going on around it."""
        if self.tells < Tells.SECRET or "==" in link or not values.only_resembles_code(value.text):
            return False
        return value.quoted or value.after[:1] in ("", " ", '"', "'")

    def _phrase(self, at: int) -> Span | None:
        """A password of several words, with no quotes, that fills the rest of its line."""
        phrase = compiled(_PHRASE).match(self.text, at, at + 2 * LONGEST)
        if not phrase or self.tells < Tells.PASSWORD:
            return None
        if self.name.lower().endswith(("phrase", "mnemonic")):
            return phrase.span()
        words = phrase[0].lower().split()
        is_prose = any(
            compiled(rf"{stated.PROSE}|{_SMALL_WORDS}").fullmatch(word) for word in words[1:]
        )
        is_field = not self.before.strip() and not compiled(_ITSELF).search(phrase[0])
        return phrase.span() if is_field and not is_prose and len(words) <= 6 else None

    def _takes_words(self, link: re.Match[str], value: _Value) -> bool:
        """Whether an assigned value is a secret although it reads like ordinary words."""
        tight = link[0] == "="
        if tight and self.name.isupper():  # an environment variable
            return self.tells > Tells.LITTLE or self.name.endswith("_KEY")
        is_setting = self.tells is Tells.SOME and link["sign"] == ":" and not self.before.strip()
        is_setting = is_setting and not value.after and self.name.lower().endswith("token")
        if (
            self.tells < Tells.SECRET
            and self.name.lower() not in ("pass", "pwd")
            and not is_setting
        ):
            return False
        if self.tells < Tells.SECRET and value.after.startswith("`"):
            return False
        if len(value.text) < 4 and not self._takes_short(link, value):
            return False
        if link["tag"] and "<" not in self.before:
            return False
        if link["comma"] == ",":  # a flag's value or a call's second argument, not a list's next
            in_call = compiled(r"[({] ?\W{1,2}[\w.]*$|\{$").search(self.before)
            if not (
                self.name[0] == "-" or (in_call and compiled(r"\\*. ?[)}]").match(value.after))
            ):
                return False
        elif link["comma"] and not self.name.lower().startswith(("set", "with", "pass")):
            return False
        if value.quoted:
            return not compiled(_LABEL).search(value.text)
        if compiled(_ITSELF).search(value.text) or "==" in link[0]:
            return False  # another variable
        if value.text == self.name.lstrip("_"):
            return False  # an argument that is passed on
        if (
            tight
            or (link[0] in (":", ":-") and ("${" in self.before or self.tells is Tells.PASSWORD))
            or link["tag"]
            or (link["block"] and self.tells >= Tells.SECRET)
        ):
            return True
        ends_line = (
            compiled(r"\s*(?:$|#|</|\}|[\"'])").match(value.after) and "\n" not in link["gap"]
        )
        is_variable = compiled(r"[a-z]+(?:[A-Z][a-z]+|_[a-z]+)+$").match(value.text)
        return (self.tells >= Tells.SECRET or is_setting) and bool(ends_line) and not is_variable

    def _takes_short(self, link: re.Match[str], value: _Value) -> bool:
        """A value of one to three characters counts only where it is plainly assigned."""
        if self.tells < Tells.SECRET or not link["sign"] or not value.text:
            return False
        is_word = compiled(rf"{stated.PROSE}|{_SMALL_WORDS}|pwd?|.").fullmatch(value.text)
        return value.quoted or (self.tells is Tells.PASSWORD and not is_word)

    def _stated(self, pattern: str) -> Span | None:
        """`name value`, as in a command's flag, SQL, a netrc file or a sentence."""
        link = compiled(pattern).match(self.text, self.end, self.end + LONGEST)
        if not link or ("\n" in link[0] and "\\" not in link[0]):
            return None
        value = self._read(link.end())
        if values.is_stand_in(value.text):
            return None
        if not value.quoted and (value.text[0] == "-" or values.is_code(value.text)):
            return None
        if self.tells is Tells.SOME and self.name[0] != "-":
            chosen = stated.follows_user(self.before) and values.is_password_like(value.text)
            secret = chosen or values.is_random(value.text)
        else:
            secret = self._looks_secret(value.text) or self._states_words(link[0], value)
        return self._span(link.end()) if secret else None

    def _states_words(self, link: str, value: _Value) -> bool:
        """Whether a stated value is a secret although it reads like ordinary words."""
        if self.tells < Tells.SECRET or len(value.text) < 4:
            return False
        is_flag, is_password = self.name[0] == "-", self.tells is Tells.PASSWORD
        if value.quoted:
            is_markup = value.after.startswith("`") or not link.lstrip("\"'").startswith(" ")
            return (is_flag or is_password or self.name.isupper()) and not is_markup
        if stated.is_everyday(value.text) or compiled(_ITSELF).search(value.text):
            return False
        if is_flag or stated.is_setting(self.name, link, self.before, value.after):
            return True
        if link == " to " and self.name.isupper() and self.before.lower().endswith("set "):
            return True
        before = self.text[max(0, self.start - 80) : self.start]
        return is_password and stated.is_told(link, before, value.after)

    def _nearby(self) -> Span | None:
        """The first word soon after the name that looks like a secret."""
        if self.settled or self.name.lower() in _ONLY_ADJACENT:
            return None
        if self.tells is Tells.LITTLE and self.name.lower() not in ("key", "auth"):
            return None
        reach = self.end + _REACH[self.tells]
        chosen = self.tells is Tells.PASSWORD or self.name.lower().startswith("cred")
        for word in compiled(_WORD).finditer(self.text, self.end, reach + LONGEST):
            between = self.text[self.end : word.start()]
            if word.start() > reach or compiled(_TOO_FAR).search(between):
                break
            value = word[0].rstrip(".?…*")
            if values.is_stand_in(value) or self.text.startswith("()", word.end()):
                continue
            if self.tells is Tells.LITTLE:
                secret = value.isalnum() and values.is_random(value, 20)
            else:
                secret = values.is_password_like(value) if chosen else values.is_random(value)
            if secret:
                return self._span(word.start() - (self.text[word.start() - 1] in "\"'`"))
        return None

    def _preceding(self) -> Span | None:
        """`value is my password`."""
        if self.tells is Tells.LITTLE or not (" is " in self.before or " as " in self.before):
            return None
        match = compiled(_IS_MY).search(self.text, self.start - len(self.before), self.start)
        looks_secret = values.is_password_like if self.tells is Tells.PASSWORD else values.is_random
        if not match or not looks_secret(match[1]):
            return None
        return match.span(1)
