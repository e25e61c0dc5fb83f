"""Tells which files a shell command reads."""

import re
from functools import cache

from brimful.model.part import Call

_READ = (
    r"(?:^|&&|;|\n|\$\() {0,8}(?:cat|head|tail|less|bat|nl|rg|grep|awk|sed -n|Get-Content"
    r"|git (?:show|diff|grep|blame)) ([^|;&\n>]{1,400}+)(?!(?<!2)>)"
)


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile(_READ)


def _words(command: str) -> list[str]:
    """The words given to commands that read files, such as cat, rg and sed -n."""
    found = _pattern().findall(command, 0, 2000)
    return [word.strip("'\"") for word in " ".join(found).split()] if found else []


def note_reads(call: Call) -> None:
    """Fill in what a shell call reads, from the command in its `subject`."""
    call.reads = _words(call.subject)
    if call.reads:
        last = call.subject.rpartition("&&")[2].strip()
        call.only_looks = last == call.subject or bool(_words(last))
