"""Commands for the shells that clients run them in: bash, Git Bash and PowerShell.

Each ends in `exit 0`, so that the client sees no failure once the program has been deleted.
"""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

_END = "; exit 0"
_APOSTROPHES = "'‘’‚‛"  # PowerShell takes any of them for a quote
# Both status lines need the input, so the shell keeps it. The earlier one does not depend on ours.
_BASH = (
    r"""j=$(cat); printf '%s\n' "$(printf '%s\n' "$j" | eval """,
    r""")"; printf '%s\n' "$j" | """,
)
_POWERSHELL = (
    "$OutputEncoding = [Console]::InputEncoding = [Console]::OutputEncoding = "
    "[Text.UTF8Encoding]::new($false); $j = [Console]::In.ReadToEnd(); $c = ",
    "; try { Invoke-Expression $(if ($c -match '\\$input') { \"`$j | & { $c }\" } "
    'else { "`$j | $c" }) | ForEach-Object { [Console]::WriteLine("$_") } } catch {}; $j | ',
)
_REMARKS = re.compile(
    r"""
    (?<![\w.-]) (?:echo|printf|logger|Write-\w+)
        (?:[ ]+ (?: '[^']*' | "(?:(?!\$\()[^"`])*" | [^\s'";|&`()<>]+ ))*  # up to a substitution
    | (?<!\S) \# [^'"\n]* $
    """,
    re.VERBOSE | re.MULTILINE,
)


def uses_powershell() -> bool:
    """On Windows Claude Code takes Git Bash where there is one."""
    if sys.platform != "win32" or os.environ.get("CLAUDE_CODE_GIT_BASH_PATH"):
        return False
    git = Path(shutil.which("git") or "C:/Program Files/Git/cmd/git.exe")
    return not any((folder / "bin/bash.exe").exists() for folder in git.parents[1:3])


def quote(word: str) -> str:
    """A word that both kinds of shell read alike.

    It starts bare: PowerShell takes a word that starts with a quote for a string, not a program.
    """
    if re.match(r"[A-Za-z]:\\|\\\\", word):
        word = word.replace("\\", "/")
    if re.fullmatch(r"[\w./:-]+", word, re.ASCII):
        return word
    pieces = filter(None, re.split(f"([{_APOSTROPHES}]+)", word[1:]))
    return word[0] + "".join(f'"{p}"' if p[0] in _APOSTROPHES else f"'{p}'" for p in pieces)


def join(words: Sequence[str]) -> str:
    """The words are options, names and absolute paths."""
    return " ".join(map(quote, words))


def command(words: Sequence[str]) -> str:
    return join(words) + _END


def beside(earlier: str, words: Sequence[str], powershell: bool) -> str:
    """One status line that runs the `earlier` one, then ours."""
    start, middle = _POWERSHELL if powershell else _BASH
    doubled = re.sub(f"[{_APOSTROPHES}]", r"\g<0>\g<0>", earlier)
    return (
        start + (f"'{doubled}'" if powershell else shlex.quote(earlier)) + middle + command(words)
    )


def words_of(text: str) -> list[str] | None:
    """The words that `command` was given, or None where it did not write this text."""
    try:
        words = shlex.split(text.removesuffix(_END))
    except ValueError:
        return None
    return words if all(words) and command(words) == text else None


def parts_of(text: str) -> tuple[str, list[str]] | None:
    """The earlier command and the words that `beside` was given, or None where it was not used."""
    for powershell, (start, middle) in (False, _BASH), (True, _POWERSHELL):
        quoted, _, ours = text.removeprefix(start).rpartition(middle)
        if powershell:
            earlier = re.sub(f"([{_APOSTROPHES}])\\1", r"\1", quoted[1:-1])
        else:
            earlier = quoted[1:-1].replace("'\"'\"'", "'") if quoted[:1] == "'" else quoted
        if (words := words_of(ours)) and beside(earlier, words, powershell) == text:
            return earlier, words
    return None


def without_remarks(text: str) -> str:
    """A command without its comments and the text that it only prints."""
    return _REMARKS.sub("", text)
