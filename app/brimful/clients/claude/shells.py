"""Commands for the shells that Claude Code runs them in: bash, Git Bash and PowerShell.

Each ends in `exit 0`, so that Claude Code sees no failure once the program has been deleted.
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


def uses_powershell() -> bool:
    """On Windows the client takes Git Bash where there is one."""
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


def earlier_of(text: str) -> str | None:
    """The command that `beside` was given."""
    for start, middle in _BASH, _POWERSHELL:
        if text.startswith(start) and middle in text:
            quoted = text[len(start) : text.rindex(middle)]
            if (start, middle) == _POWERSHELL:
                return re.sub(f"([{_APOSTROPHES}])\\1", r"\1", quoted[1:-1])
            try:
                return " ".join(shlex.split(quoted))
            except ValueError:
                return None
    return None


def is_single(text: str) -> bool:
    """Whether a command runs one program and nothing else."""
    bare = re.sub(r"""'[^']*'|"[^"]*\"""", "", text.removesuffix(_END).removeprefix("& "))
    return not re.search(r"[;|&`\n]|\$\(", bare)


def is_generated(text: str) -> bool:
    return text.endswith(_END) and (is_single(text) or earlier_of(text) is not None)
