"""The demo as Claude Code would write it."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from brimful.analysis.context.estimator import estimate
from brimful.demo.company import Company
from brimful.demo.story import EARLIER, PROJECT, PROMPTS, WORDS, Story
from brimful.demo.writer import Writer
from brimful.model.part import Kind, Part

_TOOLS = {
    "Agent": 520,
    "Bash": 900,
    "Edit": 200,
    "Grep": 330,
    "Read": 300,
    "Skill": 240,
    "Write": 130,
}


class _Session(Story):
    writer: Writer
    limit = 367_000

    def __init__(self, root: Path, title: str, seed: int, start: float, **options: Any) -> None:
        super().__init__(seed)
        self.writer = Writer(root, clock=start, **{"cwd": PROJECT} | options)
        tools = _TOOLS | {f"mcp__tracker__{word}_report": 130 for word in WORDS}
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
        self.writer.prompt(self.sent(PROMPTS[seed % len(PROMPTS)]))

    def open(self) -> None:
        memory = [
            {
                "path": f"{PROJECT}/CLAUDE.md",
                "type": "Project",
                "content": self.sent(self.prose(2_600)),
            }
        ]
        self.writer.attach("instructions", files=memory)
        skills = "\n".join(
            f"- {name}: {self.prose(60)}" for name in ("release", "migrate", "review")
        )
        self.writer.attach("skill_listing", content=self.sent(skills))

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

    def read(self, file: str, text: str) -> None:
        self.use("Read", text, file_path=file)

    def edit(self, file: str, old: str, new: str) -> None:
        done = "The file has been updated."
        self.use("Edit", done, file_path=file, old_string=old, new_string=new)

    def run(self, command: str, log: str, failed: bool) -> None:
        self.use("Bash", "Exit code 1\n" * failed + log, failed, command=command)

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
        scout.take(12)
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
    now = time.time()
    for seed, (title, steps, days) in enumerate(EARLIER, 1):
        model = "claude-sonnet-5-6" if seed == 2 else "claude-opus-5-6"
        _Session(root, f"{title} (demo)", seed, now - days * 86_400, model=model).take(steps)

    def begin(project: str, title: str, steps: int, ago: float) -> tuple[Writer, int]:
        other = _Session(root, f"{title} (demo)", steps, now - ago, cwd=f"/demo/{project}")
        other.take(steps)
        return other.writer, other.context

    company = Company(root, begin)
    session = _Session(root, "Cart work (demo)", 0, now - 1_500)
    session.writer.register()
    session.delegate()
    yield from session.play(company.keep_up)
    session.writer.register(status="idle")
    yield 0
