"""Reads damaged transcripts of both clients, and checks what must hold for any input.

python -m tests.soak.fuzz records|commands|context [INPUTS] [SEED]

`records` reads each input in memory, into the next of the sinks in turn. It gives one in 101 to all
of them, and one in 5,000 to the commands as well. `commands` does that with every input. `context`
damages what Claude Code prints about its window. The first input that shows each fault is kept.
"""

import os
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path

from brimful.clients.claude import remarks
from brimful.clients.claude.records import Record
from tests.soak import invariants, seeds
from tests.soak.mutations import Mutator

_CLIENTS = {"claude": seeds.claude, "codex": seeds.codex}
_COMMANDS_EVERY = {"records": 5000, "commands": 1}


class Fuzzer:
    """The commands run on `home`, `claude` and `codex` in `folder`: see `environment`."""

    def __init__(self, folder, seed):
        self.folder, self.faults = folder, Counter()
        self._random = random.Random(seed).random
        self._clients = [
            (name, Mutator(name, write(folder / "seeds"), self._random), invariants.InMemory(name))
            for name, write in _CLIENTS.items()
        ]

    def _try(self, data, check, *arguments):
        try:
            check(*arguments, data)
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
            if fault not in self.faults:
                (self.folder / fault).write_bytes(data)
                print(f"Kept as {self.folder / fault}", traceback.format_exc(-6), flush=True)
            self.faults[fault] += 1

    def transcript(self, number, commands_every):
        turn, which = divmod(number, len(self._clients))
        client, mutator, file = self._clients[which]
        data, sinks = mutator.transcript(), invariants.SINKS
        whole = turn % commands_every == 0
        for check in sinks if whole or turn % 101 == 0 else [sinks[turn % len(sinks)]]:
            file.hold(data)
            self._try(data, check, file)
        if whole:
            self._try(data, invariants.commands, self.folder, client)

    def context(self, number):
        text, mutator = seeds.REMARKS[number % len(seeds.REMARKS)], self._clients[0][1]
        for _ in range(1 + number % 4):
            text = mutator.text(text)
        self._try(f"<local-command-stdout>{text}".encode(), _read_remark)


def _read_remark(data):
    record = Record(tag="auto_compact_window" if len(data) % 7 == 0 else None)
    remarks.chosen_model(data.decode())
    remark = remarks.read_remark(record, data.decode())
    if remark and remark.window:
        assert 50_000 <= remark.window <= 10**8 and (remark.buffer or 0) < remark.window


def environment(folder):
    names = {"BRIMFUL_HOME": "home", "CLAUDE_CONFIG_DIR": "claude", "CODEX_HOME": "codex"}
    return {"HOME": str(folder)} | {name: str(folder / each) for name, each in names.items()}


def main(target, inputs="1000000", seed="1"):
    folder = Path(tempfile.mkdtemp(prefix="brimful-fuzz-"))  # kept: it holds what is found
    os.environ.clear()
    os.environ.update(environment(folder))
    fuzzer, start = Fuzzer(folder, int(seed)), time.process_time()
    done = 0

    def tell():
        each = (time.process_time() - start) / max(1, done) * 1000
        print(f"{done:,} inputs, {each:.2f} ms of CPU each: {dict(fuzzer.faults)}", flush=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):  # a run that is stopped still says how far it came
        while done < int(inputs):
            if target == "context":
                fuzzer.context(done)
            else:
                fuzzer.transcript(done, _COMMANDS_EVERY[target])
            done += 1
            if done % 50_000 == 0:
                tell()
    tell()
    return bool(fuzzer.faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
