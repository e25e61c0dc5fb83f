"""Fits the estimator to text whose size the API's counts give exactly, and scores it.

Each repository is scored with weights fitted on the others alone. The weights printed at the end,
which are the bundled ones, are fitted on all of them.

pip install scipy && python -m tests.benchmarks.estimator

The source may be either client's root. Each tokenizer that its sessions used is fitted.
"""

from collections import Counter
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from brimful import clients
from brimful.analysis.context import estimator
from brimful.analysis.context.attribution import TINY, Attribution
from brimful.analysis.context.observer import Observer
from brimful.analysis.meter.thread import Thread
from brimful.fold import Fold
from brimful.model.catalog import sizing_of
from brimful.model.request import Claim
from tests.benchmarks import corpus

TOKENIZERS = "Current", "Older", "OpenAI's"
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
        if (
            request.final
            and not request.thinking
            and parts
            and {part.kind for part in parts} <= {"reply", "tool_call"}
        ):
            found.append((request, parts, request.reply))
    return [sample for sample in found if sizing_of(sample[0].model) and sample[2] >= 60]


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


def repository_of(source, root):
    """Claude Code's public sessions lie in a folder for each. Codex's are listed in a table."""
    if source.client == "claude":
        return "/".join(Path(source.path).relative_to(root).parts[1].split("--")[:2])
    lines = (root / "SOURCES.tsv").read_text().splitlines()
    return next(line for line in lines if Path(source.path).name in line).split("\t")[0]


def gather(root):
    rows = {}
    for source in sorted(clients.of_root(root).files.list_sources(root), key=lambda s: s.path):
        repository = repository_of(source, root)
        for request, parts, tokens in samples(source):
            is_result, characters = parts[0].kind == "tool_result", len(parts[0].text)
            x = np.sum([estimator.features(part) for part in parts], axis=0)
            which = estimator.tokenizer(sizing_of(request.model))
            row = (
                which,
                repository,
                source.path,
                x,
                characters,
                tokens,
                is_result and len(parts) == 1,
            )
            if request.claim != Claim.COPY:
                rows.setdefault((request.id, is_result), row)  # forks repeat them
    return list(rows.values())


def score(rows, which):
    """Print one tokenizer's errors, and return its weights."""
    columns = zip(*(row[1:] for row in rows if row[0] == which), strict=True)
    repositories, sessions, x, characters, truths, lone = map(np.array, columns)
    scored = lone & (truths >= 500) & (characters >= 400)
    held_out = np.zeros(len(truths))
    for own in (repositories == repository for repository in set(repositories)):
        held_out[own] = x[own] @ fit(x[~own], truths[~own])
    print(TOKENIZERS[which], "models:", dict(Counter(map(str, repositories[scored]))))
    for name, guesses in (
        ("characters / 4", characters[scored] / 4),
        ("fitted on the others", held_out[scored]),
        ("the same, calibrated", calibrated(sessions, held_out, truths, lone)[scored]),
        ("bundled weights", x[scored] @ [each[which] for each in estimator.WEIGHTS.values()]),
    ):
        median, p90 = np.percentile(abs(guesses / truths[scored] - 1) * 100, [50, 90])
        print(f"  {name:<22} median {median:4.1f}%   p90 {p90:4.1f}%")
    return fit(x, truths)


def main():
    rows = gather(corpus.source())
    weights = np.array(list(estimator.WEIGHTS.values())).T
    for which in sorted({row[0] for row in rows}):
        weights[which] = score(rows, which)
    weights[:, WIDE] = weights[1, WIDE]  # only older Claude models' sessions hold enough CJK text
    for name, each in zip(estimator.WEIGHTS, weights.T, strict=True):
        print(f'    "{name}": ({", ".join(f"{weight:.3f}" for weight in each)}),')


if __name__ == "__main__":
    main()
