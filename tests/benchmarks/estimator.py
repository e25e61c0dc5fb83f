"""Scores the estimator on tool results whose size the API's counts give exactly.

The bundled weights were fitted on a pool that includes the public sessions' repositories. So each
repository is also scored with weights fitted on the others alone.

pip install scipy && python -m tests.benchmarks.estimator
"""

from collections import Counter
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from brimful.analysis import estimator
from brimful.analysis.attribution import Attribution
from brimful.analysis.models import find_model
from brimful.analysis.thread import Thread
from brimful.claude import content, roots, tail
from tests.benchmarks import corpus


def steps(source):
    """Each step that adds only text results: its request, their texts and their true size."""
    thread, added, found = Thread(source.agent), [], []

    def add(record, offset):
        last, count = thread.last, thread.count
        if not thread.add(record):
            return
        if thread.count > count:
            now, only_results = thread.last, {part.kind for part in added} == {"tool_result"}
            if only_results and last and last.final and last.model == now.model:
                found.append((now, [part.text or " " for part in added], now.context - last.total))
            added.clear()
        elif record.type != "assistant":
            added.extend(part for part in content.parts(record) if part.sent)

    tail.read(source.path, tail.Cursor(), add)
    return [step for step in found if find_model(step[0].model) and step[2] >= 60]


def fit(x, truths):
    """The non-negative weights with the least absolute relative error, by reweighting."""
    relative, size = x / truths[:, None], np.minimum(1, np.sqrt(truths / 500))
    importance = size
    for _ in range(30):
        weights, _ = nnls(relative * importance[:, None], importance)
        importance = size / np.sqrt(np.maximum(abs(relative @ weights - 1), 0.01))
    return weights


def counts(text):
    data = text.encode(errors="replace")
    chunks = [
        data[start : start + estimator.CHUNK] for start in range(0, len(data), estimator.CHUNK)
    ]
    return [*np.sum([estimator.features(chunk) for chunk in chunks], axis=0), 1]


def calibrated(sessions, guesses, truths):
    factors, result = {}, []
    for session, guess, truth in zip(sessions, guesses, truths, strict=True):
        attribution = factors.setdefault(session, Attribution())
        result.append(guess * attribution.factor)
        attribution.calibrate(truth, guess)
    return np.array(result)


def main():
    root, rows = corpus.source(), {}
    for source in sorted(roots.list_sources(root), key=lambda source: source.path):
        repository = "/".join(Path(source.path).relative_to(root).parts[1].split("--")[:2])
        for request, texts, tokens in steps(source):
            scored = len(texts) == 1 and tokens >= 500 and len(texts[0]) >= 400
            x, old = (
                np.sum([counts(text) for text in texts], axis=0),
                find_model(request.model).old_tokenizer,
            )
            row = old, repository, source.path, x, len(texts[0]), tokens, scored
            rows.setdefault(request.id, row)  # forks repeat steps
    for old, weights in (False, estimator.NEW_WEIGHTS), (True, estimator.OLD_WEIGHTS):
        columns = zip(*(row[1:] for row in rows.values() if row[0] == old), strict=True)
        repositories, sessions, x, characters, truths, scored = map(np.array, columns)
        held_out = np.zeros(len(truths))
        for own in (repositories == repository for repository in set(repositories)):
            held_out[own] = x[own] @ fit(x[~own], truths[~own])
        sessions, truths, bundled = sessions[scored], truths[scored], x[scored] @ weights
        print(
            "Older" if old else "Current", "models:", dict(Counter(map(str, repositories[scored])))
        )
        for name, guesses in (
            ("characters / 4", characters[scored] / 4),
            ("bundled weights", bundled),
            ("bundled, calibrated", calibrated(sessions, bundled, truths)),
            ("fitted on the others", held_out[scored]),
            ("the same, calibrated", calibrated(sessions, held_out[scored], truths)),
        ):
            median, p90 = np.percentile(abs(guesses / truths - 1) * 100, [50, 90])
            print(f"  {name:<22} median {median:4.1f}%   p90 {p90:4.1f}%")


if __name__ == "__main__":
    main()
