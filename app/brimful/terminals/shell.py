"""Writes a command for the user to paste into their own shell."""

import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import PurePath


def users_shell() -> str:
    """Git Bash sets SHELL on Windows too."""
    default = "powershell" if sys.platform == "win32" else "sh"
    return PurePath(os.environ.get("SHELL") or default).stem.lower()


def _quote(word: str, shell: str) -> str:
    if shell in ("powershell", "pwsh"):  # which take any apostrophe for a quote
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    if shell == "fish" and "\\" in word:  # which reads backslashes inside single quotes
        return "'" + re.sub(r"['\\]", r"\\\g<0>", word) + "'"
    quoted = shlex.quote(word)
    return quoted.replace("!", r"\!") if shell in ("csh", "tcsh") else quoted


def command(
    words: Sequence[str], folder: str | None, variables: Mapping[str, str], shell: str
) -> str:
    """`words` need no quoting. They are not run if the folder cannot be entered."""
    values = {name: _quote(value, shell) for name, value in variables.items()}
    if shell in ("powershell", "pwsh"):
        line = "; ".join([*(f"$env:{k} = {v}" for k, v in values.items()), " ".join(words)])
        # Windows PowerShell has no &&, and its cd takes brackets for a pattern.
        return f"cd -LiteralPath {_quote(folder, shell)}; if ($?) {{ {line} }}" if folder else line
    lead = ["env"] if values and shell in ("csh", "tcsh") else []
    line = " ".join([*lead, *(f"{k}={v}" for k, v in values.items()), *words])
    return f"cd {_quote(folder, shell)} && {line}" if folder else line
