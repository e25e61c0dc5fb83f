"""Sets up a checkout on a machine that has only Python, then runs, tests or builds Brimful.

  dev.py run [ARGUMENTS]    start the tray, or run any `brimful` command
  dev.py test [ARGUMENTS]   lint, check types and layers, and test; with arguments, only pytest
  dev.py test --shipped     only pytest, on the Python that the installers carry (needs micromamba)
  dev.py build [TARGET]     make this system's installers in dist/ (see docs/building.md)
  dev.py smoke [FOLDER]     smoke-test the bundle that was built, or the programs in FOLDER
  dev.py prove PROOF        install on a clean system and test there (see docs/building.md)

Each makes .venv, and on Debian or Ubuntu installs the system packages that it lacks.
"""  # fmt: skip

import hashlib
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Collection
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
SHIPPED = ROOT / "dist/work/python"
SHIPPED_PYTHON = str(SHIPPED / ("python.exe" if os.name == "nt" else "bin/python"))
SHIPPED_PACKAGES = "build/shipped-python.txt"

# What Qt and its X11 and Wayland plugins load, and one font.
QT = """fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libgssapi-krb5-2
    libwayland-client0 libwayland-cursor0 libwayland-egl1 libx11-xcb1 libxcb-cursor0 libxcb-icccm4
    libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-shm0
    libxcb-sync1 libxcb-xfixes0 libxcb-xkb1 libxkbcommon-x11-0""".split()
# For tests/tools/desktop.sh. systemd brings busctl, which `dunstctl history` calls.
DESKTOP = """dbus dunst imagemagick libglib2.0-bin openbox strace systemd trayer x11-utils xdotool
    xfce4-panel xfconf xvfb""".split()
# For tests/tools/wayland.sh, and the terminals that tests/terminals goes to.
DESKTOP += "foot mako-notifier sway tmux waybar wl-clipboard wtype xterm".split()
WINE = [*DESKTOP, "gcc-mingw-w64-x86-64-win32", "nsis", "wine", "wine64"]


def call(*command: object) -> None:
    """Run a command in the checkout, and stop if it fails."""
    if status := subprocess.call([str(word) for word in command], cwd=ROOT):
        sys.exit(f"Failed with status {status}: {' '.join(map(str, command))}")


def missing_packages(wanted: "list[str]") -> "list[str]":
    """A package that another provides is there: Ubuntu has renamed some."""
    query = ["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package} ${Provides}\n"]
    lines = subprocess.check_output(query, text=True).splitlines()
    rows = (re.split("[ ,]+", line) for line in lines)
    present = {name for status, *names in rows if status == "installed" for name in names}
    return [name for name in wanted if name not in present]


def install_packages(wanted: "list[str]") -> None:
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return
    if not importlib.util.find_spec("ensurepip"):  # Debian packages it apart
        wanted = [*wanted, f"python{sysconfig.get_python_version()}-venv"]
    if not (missing := missing_packages(sorted(set(wanted)))):
        return
    print("Installing system packages:", *missing, file=sys.stderr)
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-oDPkg::Lock::Timeout=300"]
    if os.geteuid():
        apt.insert(0, "sudo")
    install = ["install", "--no-install-recommends", *missing]
    if shutil.which(apt[0]):
        subprocess.call([*apt, "update"], stdout=sys.stderr)  # one broken source need not stop us
        if subprocess.call([*apt, *install], stdout=subprocess.DEVNULL) == 0:
            return
    print("Going on without them. As root, run: apt-get", *install, file=sys.stderr)


def stamp_in(folder: Path, *inputs: str) -> Path:
    """A file that marks an installation as current. Its name changes with what went into it."""
    contents = [
        (ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt", *inputs)
    ]
    digest = hashlib.sha256(b"".join([os.fsencode(ROOT), *contents])).hexdigest()
    return folder / f"installed-{digest[:16]}"


def install_with(python: str, target: str) -> None:
    pip = [python, "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
    call(*pip, "--no-warn-script-location", "--constraint", "constraints.txt", "--editable", target)


def install_project(tools: bool) -> None:
    """Does nothing until pyproject.toml or constraints.txt changes, or the checkout moves."""
    stamp = stamp_in(VENV)
    target = ".[dev]" if tools else "."
    exists = Path(PYTHON).exists()
    if exists and stamp.exists() and stamp.read_text() in (target, ".[dev]"):
        return
    print("Installing Brimful and its libraries in", VENV, file=sys.stderr)
    has_pip = [PYTHON, "-m", "pip", "--version"]
    if not exists or subprocess.run(has_pip, capture_output=True).returncode:
        call(sys.executable, "-m", "venv", "--clear", VENV)
    for old in VENV.glob("installed-*"):
        old.unlink()
    install_with(PYTHON, target)
    stamp.write_text(target)


def set_up(packages: "list[str]", tools: bool = True) -> None:
    install_packages(QT + packages)
    install_project(tools)


def set_up_shipped(packages: "list[str]") -> None:
    """Like `set_up`, with the Python that the installers carry in place of .venv."""
    if not shutil.which("micromamba"):
        sys.exit("This needs micromamba on PATH, to fetch the Python that the installers carry.")
    install_packages(QT + packages)
    os.environ["PYTHONNOUSERSITE"] = "1"  # unlike a venv, it would import the user's own packages
    if os.name == "nt":  # PyInstaller looks for that Python's DLLs on PATH
        os.environ["PATH"] = f"{SHIPPED / 'Library/bin'};{os.environ['PATH']}"
    if (stamp := stamp_in(SHIPPED, SHIPPED_PACKAGES)).exists():
        return
    print("Installing the installers' Python, and Brimful, in", SHIPPED, file=sys.stderr)
    shutil.rmtree(SHIPPED, ignore_errors=True)
    channel = ["--override-channels", "--channel", "conda-forge"]
    call("micromamba", "create", "-qy", "--prefix", SHIPPED, *channel, "--file", SHIPPED_PACKAGES)
    install_with(SHIPPED_PYTHON, ".[dev]")
    stamp.touch()


def run(arguments: "list[str]") -> None:
    set_up([], tools=False)
    command = [PYTHON, "-P", "-m", "brimful", *arguments]
    if os.name == "nt":  # where exec would return to the prompt at once
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


def test(arguments: "list[str]") -> None:
    if arguments[:1] == ["--shipped"]:
        set_up_shipped(DESKTOP)
        call(SHIPPED_PYTHON, "-m", "pytest", *arguments[1:])
        return
    set_up(DESKTOP)
    layers = "from importlinter.cli import lint_imports_command as lint; lint()"
    checks = {
        "ruff check": ["-m", "ruff", "check"],
        "ruff format": ["-m", "ruff", "format", "--check"],
        "mypy": ["-m", "mypy"],
        "lint-imports": ["-X", "utf8", "-c", layers],
    }
    everything = ["--numprocesses=2", "--dist=worksteal"]
    steps = {
        **({} if arguments else checks),
        "pytest": ["-m", "pytest", *(arguments or everything)],
    }
    failed = []
    for name, step in steps.items():
        print(f"== {name}", flush=True)
        if subprocess.call([PYTHON, *step], cwd=ROOT):
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


def build(targets: "list[str]") -> None:
    linux, shipped = ["binutils"], shutil.which("micromamba")
    if not shipped and sys.base_prefix == "/usr":  # Debian packages the shared library apart
        linux.append(f"libpython{sysconfig.get_python_version()}")
    systems: dict[str, dict[str, list[str]]] = {
        "linux": {"deb": [*linux, "dpkg-dev"], "tar": [*linux, "xz-utils"], "windows": WINE},
        "win32": {"windows": []},
        "darwin": {"macos": []},
    }
    needs = {**systems[sys.platform], "bundle": linux}
    targets = targets or (["deb", "tar"] if sys.platform == "linux" else [*systems[sys.platform]])
    check_choice(targets, needs)
    packages = [name for target in targets for name in needs[target]]
    if shipped:
        set_up_shipped(packages)
    else:
        print("There is no micromamba on PATH, so this Python is bundled.", file=sys.stderr)
        set_up(packages)
    call(SHIPPED_PYTHON if shipped else PYTHON, "build/package.py", *targets)


def smoke(arguments: "list[str]") -> None:
    built = "Brimful.app/Contents/MacOS" if sys.platform == "darwin" else "brimful"
    folder = Path(arguments[0]).resolve() if arguments else ROOT / "dist" / sys.platform / built
    if not folder.is_dir():
        sys.exit(f"There is no {folder}: run `dev.py build bundle` first.")
    set_up(DESKTOP)
    os.environ["BRIMFUL_INSTALLED"] = str(folder)
    desktop = ["bash", "tests/tools/desktop.sh"] if sys.platform == "linux" else []
    call(*desktop, PYTHON, "-m", "pytest", "tests/packaging/smoke.py")


def prove(proofs: "list[str]") -> None:
    clean = ["debootstrap", "git"]
    needs = {"readme": clean, "deb": clean, "desktops": clean, "pip": ["git"], "tar": []}
    needs |= {"windows": [*WINE, "git"], "wine-tests": WINE}
    check_choice(proofs or [""], needs)
    for proof in proofs:
        set_up(DESKTOP + needs[proof])
        call("bash", "tests/packaging/prove.sh", proof)


def check_choice(words: "list[str]", choices: Collection[str]) -> None:
    for word in words:
        if word not in choices:
            sys.exit(f"Cannot do {word!r} here: choose from {', '.join(choices)}.")


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs before anything has checked)
        sys.exit(f"Brimful needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    commands = {command.__name__: command for command in (run, test, build, smoke, prove)}
    name, *arguments = sys.argv[1:] or ["--help"]
    if name in ("-h", "--help"):
        print(__doc__)
        return
    check_choice([name], commands)
    commands[name](arguments)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
