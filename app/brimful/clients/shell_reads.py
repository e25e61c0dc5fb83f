"""Tells which files a shell command reads."""

import re

from brimful.model.part import Call

_READ = (
    r"(?:^|&&|;|\n|\$\() {0,8}(?:cat|head|tail|less|bat|nl|rg|grep|awk|sed -n|Get-Content"
    r"|git (?:show|diff|grep|blame)) ([^|;&\n>]{1,400}+)(?!(?<!2)>)"
)


def _words(command: str) -> list[str]:
    """The words given to commands that read files, such as cat, rg and sed -n."""
    found = re.findall(_READ, command[:2000])
    return [word.strip("'\"") for words in found for word in words.split()]


def note_reads(call: Call) -> None:
    """Fill in what a shell call reads, from the command in its `subject`."""
    call.reads = _words(call.subject)
    call.only_looks = bool(call.reads and _words(call.subject.rpartition("&&")[2].strip()))
