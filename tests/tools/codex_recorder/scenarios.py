"""The scripted sessions. Each takes a fresh Rig whose `limit` has been measured."""

from __future__ import annotations

import json
import time
from collections.abc import Callable

from tests.tools.codex_recorder.driver import Rig, Server
from tests.tools.codex_recorder.mock_api import Reply, call
from tests.tools.sandbox import HOME

HIGHEST = 2**21
LOG_FLUSH = 11.0  # seconds until the client has written its log database
HOOKS = (
    "SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse",
    "PostModelRequest", "PreCompact", "PostCompact", "Stop",
)  # fmt: skip


def measure_limit(rig: Rig, *args: str) -> int | None:
    """Bisect the lowest response total after which the client compacts."""
    with rig.server(*args) as server:

        def compacts(total: int) -> bool:
            first, thread = len(rig.api.requests), server.start(ephemeral=True)
            server.say(thread, "One.", Reply("One.", total=total))
            server.say(thread, "Two.", Reply("Two.", total=100))
            return rig.api.has_compacted(since=first)

        low, high = 100, HIGHEST
        if not compacts(high):
            return None
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if compacts(middle) else (middle, high)
        return high


def read(rig: Rig, n: int, lines: int = 100) -> Reply:
    """A reply that thinks, then reads a new file."""
    text = "".join(f"def price_{n}_{i}(item): return item.cents * {i}\n" for i in range(lines))
    rig.write(f"stock_{n}.py", text)
    return Reply(shell=f"cat stock_{n}.py", reasoning=120 + n)


def opening(rig: Rig, server: Server) -> str:
    thread = server.start()
    server.say(thread, "What is in the stock code?", read(rig, 0), read(rig, 1), Reply("Prices."))
    return thread


def basic(rig: Rig) -> None:
    """Two turns with reads, a failure, a truncated result, plan usage and a name."""
    for name, used, minutes in (("primary", 12.5, 300), ("secondary", 40, 10080)):
        rig.api.headers |= {
            f"x-codex-{name}-used-percent": str(used),
            f"x-codex-{name}-window-minutes": str(minutes),
            f"x-codex-{name}-reset-at": str(int(time.time()) + minutes * 30),
        }
    with rig.server() as server:
        thread = opening(rig, server)
        replies = Reply(shell="ls missing"), Reply(shell="seq 30000"), Reply("Done.", reasoning=80)
        server.say(thread, "Run the checks.", *replies)
        server.ask("thread/name/set", threadId=thread, name="Stock prices")
        time.sleep(LOG_FLUSH)


def auto(rig: Rig) -> None:
    """Read until the client compacts. Then a scripted total of limit - 1, and one of limit."""
    if rig.limit is None:
        raise SystemExit("this client and configuration never compact")
    requests = rig.api.requests
    with rig.server() as server:
        thread = server.start()
        while not rig.api.has_compacted():
            reads = [read(rig, len(requests) + n, 500) for n in range(6)]
            server.say(thread, "Read the next files.", *reads, Reply("Read."))
        server.say(thread, "Stay one short.", Reply("Short.", total=rig.limit - 1))
        server.say(thread, "Reach the limit.", Reply("Reached.", total=rig.limit))
        server.say(thread, "Carry on.", read(rig, 0), Reply("Carried on."))
        time.sleep(LOG_FLUSH)


def manual(rig: Rig) -> None:
    """What /compact does, between two turns."""
    with rig.server() as server:
        thread = opening(rig, server)
        server.ask("thread/compact/start", threadId=thread)
        server.finish(thread)
        server.say(thread, "Carry on.", read(rig, 2), Reply("Carried on."))


def resume(rig: Rig) -> None:
    """`codex exec`, then a second process that resumes it."""
    rig.run("exec", "What is in the stock code?", replies=(read(rig, 0), Reply("Prices.")))
    rig.run("exec", "resume", "--last", "Carry on.", replies=(read(rig, 1), Reply("Carried on.")))


def fork(rig: Rig) -> None:
    """A fork, after which both threads go on. Then the fork is archived."""
    with rig.server() as server:
        parent = opening(rig, server)
        child = server.start("thread/fork", threadId=parent)
        server.say(child, "Try another way.", read(rig, 2), Reply("Tried."))
        server.say(parent, "Carry on.", read(rig, 3, 50), Reply("Carried on."))
        server.ask("thread/archive", threadId=child)


def rollback(rig: Rig) -> None:
    """The second turn is taken back, and a third follows."""
    with rig.server() as server:
        thread = opening(rig, server)
        turn = server.say(thread, "Read more.", read(rig, 2, 500), Reply("Read."))
        try:
            server.ask("thread/revert", threadId=thread, beforeTurnId=turn)
        except RuntimeError:  # an older client
            server.ask("thread/rollback", threadId=thread, numTurns=1)
        server.say(thread, "Read less.", read(rig, 3), Reply("Read less."))


def subagent(rig: Rig) -> None:
    """A subagent that inherits the history, then one that starts empty (multi-agent v2)."""
    with rig.server() as server:
        thread = opening(rig, server)
        for n, turns in enumerate(("all", "none"), 2):
            rig.api.script(read(rig, n), Reply("Audited.", pause=0.5), to="subagent")
            task = {"task_name": f"audit_{turns}", "message": "Audit it.", "fork_turns": turns}
            spawn = Reply(calls=[call("spawn_agent", "collaboration", **task)])
            wait = Reply(calls=[call("wait_agent", "collaboration")])
            server.say(thread, "Have an agent audit it.", spawn, wait, Reply("It is audited."))


def overflow(rig: Rig) -> None:
    """The API refuses a request as too long, and the user tries again."""
    with rig.server() as server:
        thread = opening(rig, server)
        server.say(thread, "Too much.", Reply(error="context_length_exceeded"))
        server.say(thread, "Again.", Reply("Better."))


def ask_before_touch(rig: Rig) -> None:
    """Make the client ask for approval before it runs `touch`."""
    rig.config |= {"approval_policy": "on-request", "sandbox_mode": "workspace-write"}
    rig.write(rig.root / "rules/ask.rules", 'prefix_rule(pattern=["touch"], decision="prompt")\n')


def terminal(rig: Rig) -> None:
    """The interactive client, with hooks and notify logged, and who holds its files when."""
    log = {"type": "command", "command": f"(cat; echo) >> {HOME}/hooks.jsonl"}
    hooks = {event: [{"hooks": [log]}] for event in HOOKS}
    rig.write(rig.root / "hooks.json", json.dumps({"hooks": hooks}))
    rig.config["notify"] = ["sh", "-c", f'printf "%s\\n" "$0" >> {HOME}/notify.jsonl']
    ask_before_touch(rig)
    screen = rig.terminal()
    screen.trust_hooks()
    rig.note_owners("before the first prompt")
    screen.say("What is in the stock code?", read(rig, 0), Reply("Prices, in cents."))
    rig.note_owners("idle")
    rig.api.script(Reply(shell="touch done"), Reply("Marked as done."))
    screen.say("Mark it done.")
    screen.expect("Yes, proceed")
    rig.note_owners("waiting for approval")
    screen.press("Enter")
    screen.expect("Marked as done.")
    screen.say("/compact")
    screen.say("Carry on.", Reply("Carried on."))
    screen.say("/quit")
    rig.note_owners("after quitting")


SCENARIOS: dict[str, Callable[[Rig], None]] = {
    "limit": lambda rig: None,
    "basic": basic,
    "auto_default": auto,
    "auto_config": auto,
    "manual": manual,
    "resume": resume,
    "fork": fork,
    "rollback": rollback,
    "subagent": subagent,
    "overflow": overflow,
    "terminal": terminal,
}
