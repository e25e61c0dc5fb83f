"""What the recorders share: a sandbox for a real client, and a terminal in it. Linux only."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

Json = dict[str, Any]

HOME = Path("/home/dev")
PROJECT = HOME / "shop"
MOUNTS = Path("/home/.mounts")
OUT = MOUNTS / "out"
PRIVATE = ("/home", "/tmp", "/run", "/root")
CHECKOUT = Path(__file__).parents[2]
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
ENVIRONMENT = {
    "HOME": str(HOME),
    "PATH": PATH,
    "SHELL": "/bin/bash",
    "TERM": "xterm-256color",
    "LANG": "C.UTF-8",
}
API_KEY = "made-up-key-for-the-mock-api"
TIMEOUT = 60.0


def enter(mounts: Mapping[Path, Path], out: Path) -> None:
    """Restart this program with an empty environment, loopback only, and empty /home and /tmp.

    `mounts` maps a place inside to a file or folder outside. The output folder is at OUT. Python
    and the checkout stay where they are. The PID namespace ends whatever a client leaves running.
    """
    if os.environ.get("RECORDER_SANDBOX") != "1":
        user = [] if os.geteuid() == 0 else ["--map-root-user"]
        spaces = ["--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
        command = ["unshare", *user, *spaces, sys.executable, "-u", *sys.orig_argv[1:]]
        os.execvpe("unshare", command, {"PATH": PATH, "RECORDER_SANDBOX": "1"})
    if os.getpid() != 1:
        raise SystemExit("RECORDER_SANDBOX is set outside the sandbox")
    out.mkdir(parents=True, exist_ok=True)
    sources = {**mounts, OUT: out}
    for needed in sorted({CHECKOUT, Path(sys.prefix), Path(sys.base_prefix)}):
        if needed.is_relative_to(HOME):
            raise SystemExit(f"{needed} is under {HOME}, which the sandbox empties")
        if any(map(needed.is_relative_to, PRIVATE)):
            sources[needed] = needed
    held = {inside: f"/proc/1/fd/{os.open(path, os.O_PATH)}" for inside, path in sources.items()}
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["hostname", "devbox"], check=True)
    for private in PRIVATE:
        subprocess.run(["mount", "-t", "tmpfs", "tmpfs", private], check=True)
    for inside, source in held.items():
        inside.parent.mkdir(parents=True, exist_ok=True)
        inside.mkdir(exist_ok=True) if Path(source).is_dir() else inside.touch()
        subprocess.run(["mount", "-c", "--bind", source, inside], check=True)
    if Path("/etc/machine-id").exists():  # Claude Code's session registry records it
        (MOUNTS / "machine-id").write_text("0123456789abcdef" * 2 + "\n")
        subprocess.run(["mount", "--bind", MOUNTS / "machine-id", "/etc/machine-id"], check=True)


def wait_for(condition: Callable[[], Any], what: Callable[[], str]) -> None:
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(what())
        time.sleep(0.1)


def write(path: str | Path, content: str | bytes) -> str:
    """Write a file, relative to the project, and return its full path."""
    target = PROJECT / path
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(target)


def write_truth(out: Path, head: Json, requests: list[Json]) -> None:
    """Write truth.json, with one line for each request."""
    rows = ",\n".join(map(json.dumps, requests))
    text = json.dumps(head, indent=1).removesuffix("\n}")
    (out / "truth.json").write_text(f'{text},\n "requests": [\n{rows}\n]}}\n')


def executable(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a file")
    return Path(text)


def empty_folder(text: str) -> Path:
    if Path(text).exists() and any(Path(text).iterdir()):
        raise argparse.ArgumentTypeError(f"{text} is not empty")
    return Path(text)


def parser_with(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )


def recorder_parser(description: str | None, scenarios: Collection[str]) -> argparse.ArgumentParser:
    parser = parser_with(description)
    parser.add_argument("client", type=executable)
    parser.add_argument("scenario", choices=scenarios)
    parser.add_argument("out", type=empty_folder)
    parser.add_argument("--chars-per-token", type=float, default=3.6, help="the mock's token rule")
    parser.add_argument("--salt", default="a", help="goes into the ids that the mock makes")
    return parser


class Screen:
    """An interactive client in a private tmux server."""

    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], folder: Path
    ) -> None:
        variables = [f"{name}={value}" for name, value in environment.items()]
        line = shlex.join(["exec", "env", "-i", *variables, *command])
        self._tmux("new-session", "-d", "-x", "150", "-y", "70", "-c", str(folder), line)

    def _tmux(self, *args: str) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", "/tmp/tmux.sock", *args]
        return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True).stdout

    def observe(self) -> None:
        """Called often while waiting, for a recorder that watches the client's files."""

    def screen(self, colours: bool = False) -> str:
        self.observe()
        return self._tmux("capture-pane", "-ep" if colours else "-p")

    def resize(self, columns: int) -> None:
        self._tmux("resize-window", "-x", str(columns))

    def expect(self, text: str) -> None:
        wait_for(lambda: text in self.screen(), lambda: f"no {text!r} in:\n{self.screen()}")

    def settle(self, seconds: float = 1.0) -> None:
        for _ in range(round(seconds * 10)):
            self.observe()
            time.sleep(0.1)

    def press(self, *keys: str) -> None:
        for key in keys:
            self._tmux("send-keys", key)
            self.settle(0.4)

    def submit(self, text: str, answer: str = "") -> None:
        """Type a prompt or slash command, and wait until the answer is on screen."""
        self._tmux("send-keys", "-l", text)
        self.settle(0.7)  # a client takes an Enter that follows at once for part of a paste
        self.press("Enter")
        self.expect(answer[:40])
        self.settle()

    def wait_until_closed(self) -> None:
        wait_for(lambda: not self._tmux("list-sessions"), self.screen)
