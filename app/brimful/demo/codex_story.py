"""The demo as Codex would write it."""

import time
from collections.abc import Iterator
from pathlib import Path

from brimful.demo.codex_writer import CodexWriter, Json, message
from brimful.demo.story import EARLIER, PROJECT, PROMPTS, Story

_LONGEST_OUTPUT = 36_000  # characters; Codex cuts a command's output at about 10,000 tokens


class _Session(Story):
    writer: CodexWriter
    limit = 244_800

    def __init__(self, root: Path, title: str, seed: int, start: float) -> None:
        super().__init__(seed)
        self.writer = CodexWriter(root, PROJECT, clock=start)
        self.writer.title(title)
        self.writer.start_turn()
        self._open()
        self.prompt(PROMPTS[seed % len(PROMPTS)])

    def _open(self) -> None:
        memory = f"# AGENTS.md instructions for {PROJECT}\n\n{self.prose(2_600)}"
        self.writer.item(message("user", self.sent(memory)))

    def _use(self, call: Json, output: str) -> None:
        thinking = self.random.randrange(60, 700)
        self.writer.reply(self.context, thinking + 60, [call], thinking)
        self.context += thinking + 60
        self.writer.result(call, self.sent(output))

    def read(self, file: str, text: str) -> None:
        self.run(f"cat -n {file}", text[:_LONGEST_OUTPUT], failed=False)

    def edit(self, file: str, old: str, new: str) -> None:
        lines = [f"-{line}" for line in old.splitlines()] + [
            f"+{line}" for line in new.splitlines()
        ]
        patch = ["*** Begin Patch", f"*** Update File: {file}", "@@", *lines, "*** End Patch"]
        call = CodexWriter.call("apply_patch", "\n".join(patch))
        self._use(call, f"Success. Updated the following files:\nM {file}")

    def run(self, command: str, log: str, failed: bool) -> None:
        output = f"Process exited with code {failed:d}\nOutput:\n{log}"
        self._use(CodexWriter.call("exec_command", cmd=command), output)

    def compact(self) -> None:
        before, self.context = self.context, 2_500
        self.writer.compact(before, summary_tokens=self.context)
        self._open()


def script(root: Path) -> Iterator[float]:
    now = time.time()
    for seed, (title, steps, days) in enumerate(EARLIER, 1):
        earlier = _Session(root, f"{title} (demo)", seed, now - days * 86_400)
        earlier.take(steps)
        earlier.answer("That is done.")
    yield from _Session(root, "Cart work (demo)", 0, now - 1_500).play()
    yield 0
