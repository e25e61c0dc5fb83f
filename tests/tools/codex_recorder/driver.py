"""Runs the real Codex client against the mock API in a throwaway sandbox (Linux)."""

from __future__ import annotations

import json
import os
import queue
import re
import shutil
import sqlite3
import subprocess
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tests.tools import sandbox
from tests.tools.codex_recorder.mock_api import MockApi, Reply
from tests.tools.sandbox import HOME, PROJECT, TIMEOUT, Json

VENDOR = sandbox.MOUNTS / "codex"
KEPT = ("sessions", "archived_sessions", "*.toml", "*.jsonl", "hooks.json", "models_cache.json")
PRUNE_LOGS = "DELETE FROM logs WHERE feedback_log_body NOT LIKE '%post sampling token usage%'"


@dataclass
class Options:
    model: str | None = None
    context_window: int | None = None
    limit: int | None = None
    config: tuple[str, ...] = ()
    compaction: str = "remote"
    chars_per_token: float = 3.6
    salt: str = "a"


def enter_sandbox(client: Path, out: Path) -> Path:
    """Returns the client's path inside. The output folder is then at OUT."""
    client = client.resolve()
    vendor = client.parent.parent  # the client needs the helpers around it
    sandbox.enter({VENDOR: vendor}, out)
    return VENDOR / client.relative_to(vendor)


class Rig:
    """A fresh home, project and mock API. A `root` under OUT is visible from outside."""

    def __init__(self, client: Path, options: Options, root: Path = HOME / ".codex") -> None:
        shutil.rmtree(HOME, ignore_errors=True)
        root.mkdir(parents=True, exist_ok=True)
        self.root = root
        self.root_variable = {"CODEX_HOME": str(root)}
        self.env = sandbox.ENVIRONMENT | self.root_variable | {"MOCK_KEY": sandbox.API_KEY}
        self.write(root / "auth.json", json.dumps({"OPENAI_API_KEY": sandbox.API_KEY}))
        self.write("AGENTS.md", "# Shop\n\n" + "Keep prices in cents and test every change.\n" * 30)
        subprocess.run(["git", "init", "-q", "-b", "main", PROJECT], env=self.env, check=True)
        self.client, self.options = client, options
        self.api = MockApi(options.chars_per_token, options.salt)
        self.config: Json = {
            "model": options.model,
            "model_context_window": options.context_window,
            "model_auto_compact_token_limit": options.limit,
            "model_provider": "mock",
            "approval_policy": "never",
            "sandbox_mode": "danger-full-access",  # the namespaces are the sandbox
            "check_for_update_on_startup": False,
            "analytics.enabled": False,
            "feedback.enabled": False,
            "features.plugins": False,
            "features.apps": False,
            "features.daemon_updates": False,
            # Only a provider of this name is asked to compact on the server.
            "model_providers.mock.name": "OpenAI" if options.compaction == "remote" else "Mock",
            "model_providers.mock.base_url": self.api.url,
            "model_providers.mock.env_key": "MOCK_KEY",
            "model_providers.mock.wire_api": "responses",
            f'projects."{PROJECT}".trust_level': "trusted",
        }
        self.launches: list[Json] = []
        self.notes: Json = {}
        self.limit: int | None = None

    write = staticmethod(sandbox.write)

    def command(self, *args: str) -> list[str]:
        """Write config.toml, log the launch and return the command line."""
        lines = [f"{k} = {json.dumps(v)}" for k, v in self.config.items() if v is not None]
        self.write(self.root / "config.toml", "\n".join([*lines, *self.options.config, ""]))
        self.launches.append({"args": args, "first_request": len(self.api.requests)})
        return [str(self.client), *args]

    def run(self, *args: str, replies: tuple[Reply, ...] = (), check: bool = True) -> str:
        """Run one command to its end, such as `exec PROMPT`."""
        self.api.script(*replies)
        done = subprocess.run(
            self.command(*args), env=self.env, cwd=PROJECT, text=True, timeout=TIMEOUT,
            stdin=subprocess.DEVNULL, capture_output=True,
        )  # fmt: skip
        if check and done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    @contextmanager
    def server(self, *args: str) -> Iterator[Server]:
        """One `codex app-server`: the engine behind the terminal, the IDE and the desktop app."""
        with subprocess.Popen(
            self.command(*args, "app-server"), env=self.env, cwd=PROJECT, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
        ) as process:  # fmt: skip
            try:
                yield Server(self, process)
                process.stdin.close()
                process.wait(TIMEOUT)
            finally:
                process.kill()

    def terminal(self, *args: str) -> Terminal:
        """One interactive client in a private tmux server."""
        return Terminal(self, args)

    def note_owners(self, moment: str) -> None:
        """Note who has a rollout or its writer lock open, and each rollout's length."""
        owners = []
        for fd in Path("/proc").glob("[0-9]*/fd/*"):
            target = Path(os.path.realpath(fd))
            if target.name.startswith("rollout-") or target.parent.name == "thread-writer-locks":
                argv = (fd.parent.parent / "cmdline").read_text().split("\0")[:-1]
                owners.append({"pid": int(fd.parts[2]), "argv": argv, "file": str(target)})
        rollouts = self.root.glob("sessions/*/*/*/*.jsonl")
        lines = {path.name: path.read_bytes().count(b"\n") for path in rollouts}
        self.notes[moment] = {"owners": owners, "lines": lines}

    def save(self, out: Path, scenario: str) -> None:
        """Write home/ (the part of CODEX_HOME that matters) and truth.json."""
        home = out / "home"
        home.mkdir()
        for path in (path for pattern in KEPT for path in self.root.glob(pattern)):
            (shutil.copytree if path.is_dir() else shutil.copy2)(path, home / path.name)
        for path in (*self.root.glob("state_*.sqlite"), *self.root.glob("logs_*.sqlite")):
            with closing(sqlite3.connect(path, isolation_level=None)) as database:
                if path.name.startswith("logs_"):
                    with suppress(sqlite3.OperationalError):  # old clients have other columns
                        database.execute(PRUNE_LOGS)
                database.execute("VACUUM INTO ?", [str(home / path.name)])
        for path in HOME.glob("*.jsonl"):
            shutil.copy(path, out / path.name)
        requests = self.api.requests
        totals: Counter[str] = Counter()
        threads: dict[str, Counter[str]] = {}
        for request in requests:
            totals.update(request["usage"])
            threads.setdefault(request["thread"], Counter()).update(request["usage"])
        version = subprocess.check_output([self.client, "--version"], env=self.env, text=True)
        head = {
            "scenario": scenario,
            "client_version": version.split()[-1],
            "options": asdict(self.options),
            "limit": self.limit,
            "compactions": [r["index"] for r in requests if r["kind"] == "compaction"],
            "totals": totals,
            "threads": threads,
            "launches": self.launches,
            "notes": self.notes,
        }
        sandbox.write_truth(out, head, requests)


class Server:
    """The app server's JSON-RPC, over standard input and output."""

    def __init__(self, rig: Rig, process: subprocess.Popen[str]) -> None:
        self.rig, self._process = rig, process
        self._lines: queue.Queue[str] = queue.Queue()
        self._backlog: list[Json] = []
        self._id = 0
        threading.Thread(target=self._read, daemon=True).start()
        info = {"name": "recorder", "version": "1"}
        self.ask("initialize", clientInfo=info, capabilities={"experimentalApi": True})
        print(json.dumps({"method": "initialized"}), file=process.stdin, flush=True)

    def _read(self) -> None:
        for line in self._process.stdout:
            self._lines.put(line)

    def _take(self, wanted: Callable[[Json], bool]) -> Json:
        while not (found := next(filter(wanted, self._backlog), None)):
            self._backlog.append(json.loads(self._lines.get(timeout=TIMEOUT)))
        self._backlog.remove(found)
        return found

    def ask(self, method: str, **params: Any) -> Json:
        self._id += 1
        request = {"id": self._id, "method": method, "params": params}
        print(json.dumps(request), file=self._process.stdin, flush=True)
        answer = self._take(lambda m: m.get("id") == self._id and "method" not in m)
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']}")
        return answer["result"]

    def start(self, method: str = "thread/start", **params: Any) -> str:
        return self.ask(method, **params)["thread"]["id"]

    def finish(self, thread: str) -> str:
        """Wait for the thread's turn to end, and return the turn's id."""
        done = self._take(
            lambda m: m.get("method") == "turn/completed" and m["params"]["threadId"] == thread
        )
        return done["params"]["turn"]["id"]

    def say(self, thread: str, text: str, *replies: Reply, **params: Any) -> str:
        self.rig.api.script(*replies)
        self.ask("turn/start", threadId=thread, input=[{"type": "text", "text": text}], **params)
        return self.finish(thread)


class Terminal(sandbox.Screen):
    def __init__(self, rig: Rig, args: tuple[str, ...]) -> None:
        self.rig = rig
        super().__init__(rig.command(*args), rig.env, PROJECT)
        # The prompt is drawn before the client takes input. Its footer, or a question, comes after.
        ready = re.compile("· ~/shop|Hooks need review")
        sandbox.wait_for(lambda: ready.search(self.screen()), self.screen)
        self.settle(2)

    def trust_hooks(self) -> None:
        """Answer the question that the client asks when it starts with new hooks."""
        self.expect("Trust all and continue")
        self.press("Down", "Enter")
        self.settle(2)

    def say(self, text: str, *replies: Reply) -> None:
        """Type a prompt or slash command; wait until the last reply's text is on screen."""
        self.rig.api.script(*replies)
        self.submit(text, replies[-1].text if replies else "")
