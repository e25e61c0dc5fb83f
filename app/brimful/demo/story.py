"""What happens in a demo session, whichever client writes it down."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

from brimful.analysis.context.estimator import estimate
from brimful.demo.codex_writer import CodexWriter
from brimful.demo.writer import Writer
from brimful.model.part import Kind, Part

PROJECT = "/demo/shop"
WORDS = "cart order price stock item total tax coupon refund basket invoice parcel".split()
PROMPTS = (
    "Fix the cart total: coupons are applied after tax, and should come before it.",
    "Now make refunds return the coupon's share as well, and add tests for it.",
    "The invoice still shows the old total. Find out why and fix it.",
    "Check that stock is released when an order is cancelled.",
)
# Each has a title, a number of steps, and its age in days.
EARLIER = (("Tax rounding", 70, 0.2), ("Refund emails", 28, 1), ("Stock sync", 95, 3))
_OPENING = 0.4  # how full the session is when the demo starts


class Story(ABC):
    """Keeps the API's counts in step with the text that it writes."""

    limit: int
    writer: Writer | CodexWriter

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.context = self.steps = 0

    def set_clock(self, later: int | None) -> None:
        """Let so many seconds pass in a past session. None makes it go on in the present."""
        self.writer.clock = self.writer.clock and later and self.writer.clock + later

    def prompt(self, text: str) -> None:
        self.writer.prompt(self.sent(text))

    def answer(self, text: str) -> None:
        self.writer.reply(self.context, 150, text)
        self.context += 150

    @abstractmethod
    def read(self, file: str, text: str) -> None: ...
    @abstractmethod
    def edit(self, file: str, old: str, new: str) -> None: ...
    @abstractmethod
    def run(self, command: str, log: str, failed: bool) -> None: ...
    @abstractmethod
    def compact(self) -> None: ...

    def prose(self, words: int) -> str:
        return " ".join(self.random.choices(WORDS, k=words)).capitalize() + "."

    def code(self, name: str, lines: int) -> str:
        pick = random.Random(name).choice
        return "".join(
            f"{n}\t{pick(WORDS)}_{n} = {pick(WORDS)}.{pick(WORDS)}({pick(WORDS)})\n"
            for n in range(1, lines)
        )

    def sent(self, text: str) -> str:
        self.context += round(estimate(Part(Kind.TOOL_RESULT, text), None))
        return text

    def step(self) -> None:
        self.steps += 1
        self.set_clock(self.random.randrange(5, 25))
        file = f"{PROJECT}/src/{self.random.choice(WORDS)}_{self.random.choice(WORDS)}.py"
        if not self.steps % 45:
            self.answer(self.prose(80))
            self.prompt(PROMPTS[self.steps // 45 % len(PROMPTS)])
        elif self.steps == 30:
            self.read(f"{PROJECT}/package-lock.json", self.code("lock", 1_900))
        elif self.steps % 32 == 2:
            self.read(f"{PROJECT}/src/cart.py", self.code("cart", 220))
        elif not self.steps % 7:
            failed = not self.steps % 3
            log = "FAILED tests/test_cart.py::test_coupon_before_tax\n" * failed
            self.run("pytest -q", log + self.code(f"log {self.steps}", 60), failed)
        elif not self.steps % 4:
            self.edit(f"{PROJECT}/src/cart.py", self.code(file, 8), self.code(file + "new", 12))
        else:
            self.read(file, self.code(file, self.random.randrange(30, 190)))

    def take(self, steps: int) -> None:
        for _ in range(steps):
            self.step()

    def play(self, on_fill: Callable[[float], object] = lambda _: None) -> Iterator[float]:
        """Fill up and compact. Yields how long to pause, as a share of the demo's length."""
        while self.context < _OPENING * self.limit:
            self.step()
        self.set_clock(None)
        yield 0.05
        while self.context < self.limit:
            before = self.context
            self.step()
            on_fill(self.context / self.limit)
            yield (self.context - before) / ((1 - _OPENING) * self.limit)
        yield 0.08
        self.compact()
        for _ in range(10):
            yield 0.015
            self.step()
        self.answer("Coupons now apply before tax, and the tests pass.")
