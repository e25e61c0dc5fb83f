"""Damages transcripts. Most changes keep a line valid JSON, so that they get past the decoder."""

import ast
import json
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import brimful.clients

_STRING = rb'"(?:[^"\\]|\\.)*"'
_FIELD = re.compile(rb"(%s): ?(?:(%s|[-\w.]+)|(?=[\[{]))" % (_STRING, _STRING))
_NUMBERS = b"0 1 -1 999 1000000000 1000000001 9223372036854775808 0.5 1e308 -1e308 1e-320".split()
_NUMBERS += [b"200000", b"400000", b"9" * 400]
_OTHERS = b'null true false [] {} [null] [[]] [{}] [""] [1] {"type":null} ""'.split()
_TEXTS = [
    "\0", "a\0b", "\ud800", "\n", "\r\n", " ", "\x1b[2J", "\u202e", "\U0001f600", "İ", "²", "٣",
    "%", "_", "'", '"', "\\", "/", "..", "~", "~a", "{", "{}", "[]", "<", "$(", "`", ":", "-", ",",
    ".", "0", "1e5", "007", "nan", "inf", "9" * 30, "9" * 4400, "a" * 300, "[" * 1100, "[1m]",
]  # fmt: skip
_TIMES = [
    "0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999Z", "1970-01-01T00:00:00Z", "2026-02-30",
    "1969-12-31T23:59:59Z", "2026-12-01T00:00:00+23:59", "2026-12-01", "2999-01-01T00:00:00Z",
]  # fmt: skip


def _quoted(texts):
    return [json.dumps(text).encode() for text in texts]


def _words(client):
    """The short strings and field names in a client's source: all that its code looks for."""
    texts, names = set(), set()
    for file in (Path(brimful.clients.__file__).parent / client).glob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                texts.add(node.value)
            elif isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
                names.add(name := node.target.id)
                names.add(re.sub("_(.)", lambda match: match[1].upper(), name))
    return sorted(text for text in texts if len(text) < 40), sorted(names)


@cache
def _fields(line):
    return list(_FIELD.finditer(line))


class Mutator:
    """`seeds` are groups of transcripts. Each group is drawn from equally often."""

    def __init__(self, client, seeds, random):
        self._seeds, self._random = seeds, random
        self._lines = [line for group in seeds for seed in group for line in seed]
        self._words, self._names = map(_quoted, _words(client))
        self._texts, self._times = _quoted(_TEXTS), _quoted(_TIMES)
        self._values = defaultdict(list)  # that each key has in any seed
        for line in self._lines:
            for field in _fields(line):
                self._values[field[1]].append(field[2] or b"null")

    def _pick(self, choices):
        return choices[int(self._random() * len(choices))]

    def _value(self, key, old, seed):
        pick, chance = self._pick, self._random()
        if chance < 0.1:
            return pick(_OTHERS + _NUMBERS)
        if chance < 0.25:
            return pick(self._values[key])
        if not old.startswith(b'"'):
            return pick(_NUMBERS if old[:1].isdigit() else _OTHERS)
        if chance < 0.4:  # so that a row may name any other, or itself
            return pick(_fields(pick(seed)))[2] or old
        if b"time" in key and chance < 0.8:
            return pick(self._times)
        text = pick(self._texts if self._random() < 0.6 else self._words)
        return text if chance < 0.65 else self.splice(old, text[1:-1], margin=1)

    def splice(self, old, new, margin=0):
        """Put `new` somewhere in `old`, in place of a few bytes or of none."""
        end = len(old) - margin
        at = self._pick(range(margin, end + 1))
        return old[:at] + new + old[min(end, at + self._pick((0, 0, 1, 4))) :]

    def text(self, old):
        new = self._pick(self._pick((self._texts, self._words, _NUMBERS)))
        return self.splice(old.encode(), new.strip(b'"')).decode(errors="replace")

    def _change_field(self, line, seed):
        field, chance = self._pick(_fields(line)), self._random()
        key, old = field[1], field[2]
        if chance < 0.1:
            new = b'"gone":' + (old or b"")
        elif chance < 0.25:
            value = self._pick(self._pick((_OTHERS, _NUMBERS, self._texts, self._words)))
            new = b"%s:%s,%s" % (self._pick(self._names), value, field[0])
        elif old:
            new = b"%s:%s" % (key, self._value(key, old, seed))
        else:  # a list or an object, which moves to a key that nothing reads
            new = b'%s:%s,"gone":' % (key, self._pick(self._pick((_OTHERS, self._texts))))
        return line[: field.start()] + new + line[field.end() :]

    def _change_lines(self, lines, at):
        chance = self._random()
        if chance < 0.2 and len(lines) > 1:
            del lines[at]
        elif chance < 0.4:
            lines.insert(at, self._pick(lines))
        elif chance < 0.6:
            lines.insert(at, lines.pop())
        elif chance < 0.8:
            lines.insert(at, self._pick(self._lines))
        elif chance < 0.9:  # a torn line, with the next one straight after it
            lines[at] = lines[at][: self._pick(range(len(lines[at]) + 1))]
        else:
            lines[at] = self.splice(lines[at], bytes([self._pick(range(256))]))

    def transcript(self):
        pick = self._pick
        seed = pick(group := pick(self._seeds))
        if self._random() < 0.1:
            seed = seed + pick(group)
        lines, places = list(seed), range(len(seed))
        for _ in range(pick((1, 2, 3, 5))):
            at = pick(places)
            lines[at] = self._change_field(seed[at], seed)
        for _ in range(pick((0, 0, 1, 2))):
            self._change_lines(lines, pick(range(len(lines))))
        return b"".join(lines)
