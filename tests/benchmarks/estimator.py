"""Fits the estimator to text whose size the API's counts give exactly, and scores it.

Each repository is scored with weights fitted on the others alone. The weights printed at the end,
which are the bundled ones, are fitted on all of them.

pip install scipy && python -m tests.benchmarks.estimator
"""

from collections import Counter
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from brimful.analysis.context import estimator
from brimful.analysis.context.attribution import TINY, Attribution
from brimful.analysis.context.observer import Observer
from brimful.analysis.meter.thread import Thread
from brimful.clients.claude import roots
from brimful.fold import Fold
from brimful.model.catalog import find_model
from tests.benchmarks import corpus

WIDE = list(estimator.WEIGHTS).index("CJK character or emoji")


class Sampler(Observer):
    """Finds the steps that add only text results, and what each response said."""

    def __init__(self, agent):
        super().__init__(Thread(agent))
        self.added, self.found, self.said = [], [], {}

    def take(self, row, into):
        into.extend(part for part in row.parts() if part.sent)

    def prompt(self, row):
        super().prompt(row)
        self.take(row, self.added)

    def injected(self, row):
        super().injected(row)
        self.take(row, self.added)

    result = injected

    def reply(self, row, request):
        last, count = self.thread.last, self.thread.count
        super().reply(row, request)
        if self.thread.count > count:
            only_results = {part.kind for part in self.added} == {"tool_result"}
            if only_results and last and last.final and last.model == request.model:
                self.found.append((request, self.added[:], request.context - last.total))
            self.added.clear()
        self.take(row, self.said.setdefault(request and request.key, []))


def samples(source):
    """Steps that add only text results, and responses with no thinking: request, parts, tokens."""
    fold = Fold(source, lambda: Sampler(source.agent))
    fold.advance()
    found = fold.sink.found
    for request in fold.sink.thread.requests:
        parts = fold.sink.said.get(request.key)
        if request.final and parts and {part.kind for part in parts} <= {"reply", "tool_call"}:
            found.append((request, parts, request.reply))
    return [sample for sample in found if find_model(sample[0].model) and sample[2] >= 60]


def fit(x, truths):
    """The non-negative weights with the least absolute relative error, by reweighting."""
    relative, size = x / truths[:, None], np.minimum(1, np.sqrt(truths / 500))
    importance = size
    for _ in range(30):
        weights, _ = nnls(relative * importance[:, None], importance)
        importance = size / np.sqrt(np.maximum(abs(relative @ weights - 1), 0.01))
    return weights


def calibrated(sessions, guesses, truths, lone):
    """As in a session: each guess is corrected by the lone results before it."""
    factors, result = {}, []
    for session, guess, truth, teaches in zip(sessions, guesses, truths, lone, strict=True):
        attribution = factors.setdefault(session, Attribution())
        result.append(guess * attribution.factor)
        if teaches and result[-1] >= TINY:
            attribution.calibrate(truth, guess)
    return np.array(result)


def gather(root):
    rows = {}
    for source in sorted(roots.list_sources(root), key=lambda source: source.path):
        repository = "/".join(Path(source.path).relative_to(root).parts[1].split("--")[:2])
        for request, parts, tokens in samples(source):
            is_result, characters = parts[0].kind == "tool_result", len(parts[0].text)
            x = np.sum([estimator.features(part) for part in parts], axis=0)
            old = find_model(request.model).old_tokenizer
            row = old, repository, source.path, x, characters, tokens, is_result and len(parts) == 1
            rows.setdefault((request.id, is_result), row)  # forks repeat them
    return list(rows.values())


def score(rows, old):
    """Print one tokenizer's errors, and return its weights."""
    columns = zip(*(row[1:] for row in rows if row[0] == old), strict=True)
    repositories, sessions, x, characters, truths, lone = map(np.array, columns)
    scored = lone & (truths >= 500) & (characters >= 400)
    held_out = np.zeros(len(truths))
    for own in (repositories == repository for repository in set(repositories)):
        held_out[own] = x[own] @ fit(x[~own], truths[~own])
    print("Older" if old else "Current", "models:", dict(Counter(map(str, repositories[scored]))))
    for name, guesses in (
        ("characters / 4", characters[scored] / 4),
        ("fitted on the others", held_out[scored]),
        ("the same, calibrated", calibrated(sessions, held_out, truths, lone)[scored]),
        ("bundled weights", x[scored] @ [pair[old] for pair in estimator.WEIGHTS.values()]),
    ):
        median, p90 = np.percentile(abs(guesses / truths[scored] - 1) * 100, [50, 90])
        print(f"  {name:<22} median {median:4.1f}%   p90 {p90:4.1f}%")
    return fit(x, truths)


def main():
    rows = gather(corpus.source())
    current, older = score(rows, old=False), score(rows, old=True)
    current[WIDE] = older[WIDE]  # only older models' sessions hold enough CJK text
    for name, *pair in zip(estimator.WEIGHTS, current, older, strict=True):
        print(f'    "{name}": ({pair[0]:.3f}, {pair[1]:.3f}),')


if __name__ == "__main__":
    main()
