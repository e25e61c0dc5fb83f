"""Gathers the licences of everything in the bundle into one file."""

import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

NAME = "THIRD-PARTY-LICENCES.txt"
_NATIVE = Path(__file__).parents[1] / "installers/licences"
_COVERED_BY_QT = {"pyside6_essentials", "shiboken6"}  # their wheels carry no text


def _libraries(bundled: Iterable[str]) -> Iterator[tuple[str, str]]:
    owners = metadata.packages_distributions()
    tops = {re.split(r"[./\\]", name)[0] for name in bundled} - {"brimful"}
    # PyInstaller's bootloader is the start of each program.
    names = {owner for top in tops for owner in owners.get(top, ())} | {"pyinstaller"}
    for name in sorted(names, key=str.lower):
        library = metadata.distribution(name)
        texts = [
            file.read_text()
            for file in library.files or ()
            if re.search(r"\.dist-info/.*(LICEN[CS]E|COPYING|NOTICE)", file.as_posix(), re.I)
        ]
        if name.lower() in _COVERED_BY_QT:
            texts = ["Used under the GNU LGPL, version 3: see Qt below."]
        if not texts and not (texts := library.metadata.get_all("License") or []):
            raise SystemExit(f"{name} is in the bundle, but has no licence text.")
        yield f"{name} {library.version}", "\n\n".join(texts)


def _python() -> tuple[str, str]:
    folders = Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)
    file = next(file for folder in folders for file in folder.glob("LICENSE*.txt"))
    return f"Python {sys.version.split()[0]}", file.read_text("utf-8")


def write(target: Path, bundled: Iterable[str]) -> None:
    """`bundled` names the bundle's modules and files."""
    native = [(file.stem, file.read_text("utf-8")) for file in sorted(_NATIVE.glob("*.txt"))]
    parts = [_python(), *_libraries(bundled), *native]
    rule = "=" * 79
    sections = (f"{rule}\n{title}\n{rule}\n\n{text.strip()}\n\n" for title, text in parts)
    target.write_text("Brimful includes the following software.\n\n" + "".join(sections), "utf-8")
