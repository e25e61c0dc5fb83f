"""Builds the bundle and the installers into dist/. `dev.py build` sets up for it and runs it."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import icons
import licences
import prune
from brimful import __version__
from brimful.paths import resource
from dev import ROOT, call

DIST, INSTALLERS = ROOT / "dist", ROOT / "installers"
WORK = DIST / "work"
_MOST_BYTES = 60_000_000


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _copy(source: Path, target: Path, mode: int = 0o644) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(mode)


def _elf_files(folder: Path) -> list[Path]:
    files = [*folder.glob("brimful*"), *folder.rglob("*.so"), *folder.rglob("*.so.*")]
    return [file for file in files if not file.is_symlink()]


@cache
def bundle(system: str = sys.platform) -> Path:
    """The folder that an installer carries. On Linux, the one for Windows is made under Wine."""
    icons.draw(WORK / "icons")
    output = _emptied(DIST / system)
    python: list[object] = [sys.executable]
    if system != sys.platform:
        python = ["bash", "tests/tools/desktop.sh", "--no-tray", "bash", "build/wine-python.sh"]
    options = f"--clean --log-level WARN --distpath dist/{system} --workpath dist/work/{system}"
    call(*python, "-m", "PyInstaller", *options.split(), "build/brimful.spec")
    if system == "darwin":
        return output / "Brimful.app"
    folder = output / "brimful"
    _copy(ROOT / "LICENSE", folder / "LICENSE.txt")
    (folder / "_internal" / licences.NAME).rename(folder / licences.NAME)
    if system == "linux":  # only Python's own files: stripping breaks numpy's OpenBLAS
        own = [
            file
            for file in folder.glob("_internal/lib*")
            if prune.PYTHON_LIBRARIES.match(file.name)
        ]
        call("strip", "--strip-unneeded", *own, *folder.rglob("lib-dynload/*.so"))
    return folder


def _depends(folder: Path, scratch: Path) -> str:
    """The packages, with versions, of every library that the bundle needs and lacks."""
    _copy(Path(os.devnull), scratch / "debian/control")
    files = _elf_files(folder)
    private = [f"-l{folder / name}" for name in ("_internal", "_internal/PySide6/Qt/lib")]
    command = ["dpkg-shlibdeps", "-O", "--ignore-missing-info", "--warnings=0", *private]
    found = subprocess.check_output([*command, *map(str, files)], cwd=scratch, text=True)
    return found.strip().removeprefix("shlibs:Depends=")


def _maintainer() -> str:
    """PACKAGE_MAINTAINER, or else the author of the repository's first commit."""
    if chosen := os.environ.get("PACKAGE_MAINTAINER"):
        return chosen
    command = ["git", "log", "--max-parents=0", "--max-count=1", "--format=%aN <%aE>"]
    try:
        return subprocess.check_output(command, cwd=ROOT, encoding="utf-8").strip()
    except (OSError, subprocess.CalledProcessError):  # a source archive has no history
        return "The Brimful authors"


def deb() -> Path:
    folder, stage, source = bundle(), _emptied(WORK / "deb"), INSTALLERS / "linux"
    shutil.copytree(folder, stage / "opt/brimful", symlinks=True)
    (stage / "usr/bin").mkdir(parents=True)
    for name in "brimful", "brimful-tray":
        (stage / "usr/bin" / name).symlink_to(f"/opt/brimful/{name}")
    share = stage / "usr/share"
    _copy(source / "brimful.desktop", share / "applications/brimful.desktop")
    _copy(resource("brimful.svg"), share / "icons/hicolor/scalable/apps/brimful.svg")
    for size in icons.SIZES:
        _copy(WORK / f"icons/{size}.png", share / f"icons/hicolor/{size}x{size}/apps/brimful.png")
    _copy(ROOT / "LICENSE", share / "doc/brimful/copyright")

    files = sorted(file for file in stage.rglob("*") if file.is_file() and not file.is_symlink())
    for script in "postinst", "prerm":
        _copy(source / script, stage / "DEBIAN" / script, 0o755)
    (stage / "DEBIAN/md5sums").write_text(_checksums(files, stage, "md5"))
    machine = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    fields = {
        "version": __version__,
        "architecture": machine,
        "maintainer": _maintainer(),
        "kibibytes": sum(file.stat().st_size for file in files) // 1024,
        "depends": _depends(stage / "opt/brimful", _emptied(WORK / "shlibdeps")),
    }
    (stage / "DEBIAN/control").write_text((source / "control").read_text().format(**fields))
    target = DIST / f"brimful_{__version__}_{machine}.deb"
    call("dpkg-deb", "--root-owner-group", "-Zxz", "--build", stage, target)
    return target


def tar() -> Path:
    folder = bundle()
    target = DIST / f"brimful-{__version__}-linux-{platform.machine()}.tar.xz"
    options = ["--owner=0", "--group=0", "--sort=name", "--use-compress-program=xz -T0"]
    call("tar", *options, "-cf", target, "-C", folder.parent, folder.name)
    return target


def windows() -> Path:
    folder, target = bundle("win32"), DIST / f"Brimful-{__version__}-windows-x64-setup.exe"
    _sign_for_windows(*folder.glob("*.exe"))
    values = {"VERSION": __version__, "BUNDLE": folder, "ICONS": WORK / "icons", "OUTPUT": target}
    options = [f"-D{name}={value}" for name, value in values.items()]
    if sys.platform != "win32":  # Wine may have no 32-bit half; NSIS for Windows has only that
        options.append("-XTarget amd64-unicode")
    makensis = shutil.which("makensis") or r"C:\Program Files (x86)\NSIS\makensis.exe"
    call(makensis, "-V2", "-WX", *options, INSTALLERS / "windows/brimful.nsi")
    _sign_for_windows(target)
    return target


def _sign_for_windows(*files: Path) -> None:
    """Code-signing keys must stay in hardware, so Jsign asks the service that holds ours."""
    if service := os.environ.get("WINDOWS_SIGNING_SERVICE"):
        options = ["--storetype", service, "--alias", os.environ["WINDOWS_SIGNING_ALIAS"]]
        if keystore := os.environ.get("WINDOWS_SIGNING_KEYSTORE"):
            options += ["--keystore", keystore]
        for secret in "storepass", "keypass":  # passed by name, since a failed command is printed
            if os.environ.get(variable := f"WINDOWS_SIGNING_{secret.upper()}"):
                options += [f"--{secret}", f"env:{variable}"]
        options += ["--tsaurl", "http://timestamp.digicert.com", "--tsmode", "RFC3161"]
        call(shutil.which("jsign") or "jsign", *options, *files)


def macos() -> Path:
    target = DIST / f"Brimful-{__version__}-macos-{platform.machine()}.dmg"
    call("bash", INSTALLERS / "macos/make-dmg.sh", bundle(), target)
    return target


def _checksums(files: list[Path], base: Path, algorithm: str) -> str:
    digests = (hashlib.new(algorithm, file.read_bytes()).hexdigest() for file in files)
    rows = zip(digests, files, strict=True)
    return "".join(f"{digest}  {file.relative_to(base)}\n" for digest, file in rows)


def main(targets: list[str]) -> None:
    os.umask(0o022)  # every user must be able to read what is installed
    makers: dict[str, Callable[[], Path]] = {m.__name__: m for m in (deb, tar, windows, macos)}
    for target in targets:
        if target == "bundle":
            print(bundle())
            continue
        file = makers[target]()
        Path(f"{file}.sha256").write_bytes(_checksums([file], DIST, "sha256").encode())
        print(f"{file}: {file.stat().st_size / 1e6:.1f} MB")
        if file.stat().st_size > _MOST_BYTES and target != "macos":  # its size is not yet known
            sys.exit(f"That is over {_MOST_BYTES / 1e6:.0f} MB: see build/prune.py.")


if __name__ == "__main__":
    main(sys.argv[1:])
