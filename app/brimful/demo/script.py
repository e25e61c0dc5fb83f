"""A generated session that fills up and is compacted, played through the real pipeline."""

import json
import os
import random
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from brimful import clients, formats
from brimful.analysis.context.estimator import estimate
from brimful.analysis.meter import alerts
from brimful.demo.company import Company
from brimful.demo.writer import Writer
from brimful.model.part import Kind, Part
from brimful.services.monitor.sent_alerts import SentAlerts
from brimful.services.session import inspection
from brimful.services.workspace import Workspace

_LIMIT = 367_000
_OPENING = 0.4  # how full the session is when the demo starts
_PROJECT = "/demo/shop"
_WORDS = "cart order price stock item total tax coupon refund basket invoice parcel".split()
_PROMPTS = (
    "Fix the cart total: coupons are applied after tax, and should come before it.",
    "Now make refunds return the coupon's share as well, and add tests for it.",
    "The invoice still shows the old total. Find out why and fix it.",
    "Check that stock is released when an order is cancelled.",
)
_TOOLS = {
    "Agent": 520,
    "Bash": 900,
    "Edit": 200,
    "Grep": 330,
    "Read": 300,
    "Skill": 240,
    "Write": 130,
}


class _Session:
    """Keeps the API's counts in step with the text that it writes."""

    def __init__(self, root: Path, title: str, seed: int, start: float, **options: Any) -> None:
        self.writer, self.random = (
            Writer(root, clock=start, **{"cwd": _PROJECT} | options),
            random.Random(seed),
        )
        self.context = self.steps = 0
        tools = _TOOLS | {f"mcp__tracker__{word}_report": 130 for word in _WORDS}
        system, schemas = (
            self.prose(1_500),
            {name: self.prose(words) for name, words in tools.items()},
        )
        self.writer.shape(
            self.sent(system), {name: self.sent(text) for name, text in schemas.items()}
        )
        self.standing = self.context
        self.writer.title(title)
        self.open()
        self.writer.prompt(self.sent(_PROMPTS[seed % len(_PROMPTS)]))

    def open(self) -> None:
        memory = [
            {
                "path": f"{_PROJECT}/CLAUDE.md",
                "type": "Project",
                "content": self.sent(self.prose(2_600)),
            }
        ]
        self.writer.attach("instructions", files=memory)
        skills = "\n".join(
            f"- {name}: {self.prose(60)}" for name in ("release", "migrate", "review")
        )
        self.writer.attach("skill_listing", content=self.sent(skills))

    def prose(self, words: int) -> str:
        return " ".join(self.random.choices(_WORDS, k=words)).capitalize() + "."

    def code(self, name: str, lines: int) -> str:
        pick = random.Random(name).choice
        return "".join(
            f"{n}\t{pick(_WORDS)}_{n} = {pick(_WORDS)}.{pick(_WORDS)}({pick(_WORDS)})\n"
            for n in range(1, lines)
        )

    def sent(self, text: str) -> str:
        self.context += round(estimate(Part(Kind.TOOL_RESULT, text), None))
        return text

    def use(self, tool: str, result: str, error: bool = False, **arguments: Any) -> str:
        call, thinking = Writer.call(tool, **arguments), self.random.randrange(60, 700)
        blocks = [
            {"type": "thinking", "thinking": ""},
            {"type": "text", "text": self.prose(25)},
            call,
        ]
        output = thinking + 60 + round(estimate(Part(Kind.REPLY, json.dumps(arguments)), None))
        self.writer.reply(
            self.context, output, blocks, {"output_tokens_details": {"thinking_tokens": thinking}}
        )
        self.context += output
        self.writer.result(call, self.sent(result), error)
        return str(call["id"])

    def step(self) -> None:
        self.steps += 1
        if self.writer.clock is not None:
            self.writer.clock += self.random.randrange(5, 25)
        file = f"{_PROJECT}/src/{self.random.choice(_WORDS)}_{self.random.choice(_WORDS)}.py"
        if not self.steps % 45:
            self.writer.reply(self.context, 150, self.prose(80))
            self.context += 150
            self.writer.prompt(self.sent(_PROMPTS[self.steps // 45 % len(_PROMPTS)]))
        elif self.steps == 30:
            self.use("Read", self.code("lock", 1_900), file_path=f"{_PROJECT}/package-lock.json")
        elif self.steps % 32 == 2:
            self.use("Read", self.code("cart", 220), file_path=f"{_PROJECT}/src/cart.py")
        elif not self.steps % 7:
            failed = not self.steps % 3
            log = "Exit code 1\nFAILED tests/test_cart.py::test_coupon_before_tax\n" * failed
            self.use("Bash", log + self.code(f"log {self.steps}", 60), failed, command="pytest -q")
        elif not self.steps % 4:
            old, new = self.code(file, 8), self.code(file + "new", 12)
            self.use(
                "Edit",
                "The file has been updated.",
                file_path=f"{_PROJECT}/src/cart.py",
                old_string=old,
                new_string=new,
            )
        else:
            self.use("Read", self.code(file, self.random.randrange(30, 190)), file_path=file)

    def delegate(self) -> None:
        writer = self.writer
        scout = _Session(
            writer.root,
            "Scout",
            3,
            writer.clock or 0,
            session_id=writer.session_id,
            agent="scout",
            model="claude-haiku-5-5",
        )
        for _ in range(12):
            scout.step()
        scout.writer.reply(scout.context, 300, answer := self.prose(180))
        task = "Find where totals are computed"
        call = self.use(
            "Agent", answer, description=task, subagent_type="Explore", prompt=self.prose(60)
        )
        meta = {"agentType": "Explore", "description": task, "toolUseId": call, "finished": True}
        scout.writer.path.with_suffix(".meta.json").write_text(json.dumps(meta))

    def compact(self) -> None:
        before, self.context = self.context, self.standing
        self.writer.compact(before, self.sent(self.prose(1_800)))
        self.open()


def script(root: Path) -> Iterator[float]:
    """Write the demo a request at a time, and yield how long to pause, as a share of its length."""
    now = time.time()
    for seed, (title, steps, days) in enumerate(
        (("Tax rounding", 70, 0.2), ("Refund emails", 28, 1), ("Stock sync", 95, 3)), 1
    ):
        earlier = _Session(
            root,
            f"{title} (demo)",
            seed,
            now - days * 86_400,
            model="claude-sonnet-5-6" if seed == 2 else "claude-opus-5-6",
        )
        for _ in range(steps):
            earlier.step()

    def begin(project: str, title: str, steps: int, ago: float) -> tuple[Writer, int]:
        other = _Session(root, f"{title} (demo)", steps, now - ago, cwd=f"/demo/{project}")
        for _ in range(steps):
            other.step()
        return other.writer, other.context

    company = Company(root, begin)
    session = _Session(root, "Cart work (demo)", 0, now - 1_500)
    session.writer.register()
    session.delegate()
    while session.context < _OPENING * _LIMIT:
        session.step()
    session.writer.clock = None
    yield 0.05
    while session.context < _LIMIT:
        before = session.context
        session.step()
        company.keep_up(session.context / _LIMIT)
        yield (session.context - before) / ((1 - _OPENING) * _LIMIT)
    yield 0.08
    session.compact()
    for _ in range(10):
        yield 0.015
        session.step()
    session.writer.reply(session.context, 150, "Coupons now apply before tax, and the tests pass.")
    session.writer.register(status="idle")
    yield 0


@contextmanager
def stage() -> Iterator[Path]:
    """A scratch root. Brimful's own files move beside it, out of the real history."""
    with tempfile.TemporaryDirectory(prefix="brimful-demo-", ignore_cleanup_errors=True) as folder:
        os.environ["BRIMFUL_HOME"] = str(Path(folder, "brimful"))
        yield Path(folder, "claude")


@contextmanager
def playing(root: Path, seconds: float) -> Iterator[None]:
    stop, steps = threading.Event(), script(root)
    opening = next(steps)

    def play() -> None:
        for share in chain([opening], steps):
            if stop.wait(share * seconds):
                return

    thread = threading.Thread(target=play, name="demo")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def told(root: Path, seconds: float) -> Iterator[str]:
    """The demo as lines of text: the meter at each tenth, and every alert."""
    opened, tenth = None, None
    with Workspace([root]) as workspace:
        sent, settings, words = (
            SentAlerts(workspace),
            workspace.settings,
            clients.of_root(root).words,
        )
        for share in script(root):
            opened = opened or inspection.inspect(workspace, workspace.locate("latest"))
            opened.advance()
            report, now = opened.report(), time.time()
            status = report.status
            if tenth != (tenth := int((status.fill or 0) * 10)):
                yield f"{formats.pie(status.fill)} {status.headline} · {status.runway_text}"
            for alert in (
                *alerts.meter_alerts(status, settings, words),
                *alerts.evidence_alerts(report, settings, now),
            ):
                if sent.is_new(alert, now):
                    sent.record(alert, now)
                    yield f"  ! {alert.title}. {alert.body}"
            time.sleep(share * seconds)
