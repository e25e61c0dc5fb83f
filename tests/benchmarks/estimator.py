"""Scores the estimator on tool results whose size the API's counts give exactly.

The bundled weights were fitted on a pool that includes the public sessions' repositories. So each
repository is also scored with weights fitted, by non-negative least squares, on the others alone.

pip install scipy && python -m tests.benchmarks.estimator
"""

from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from brimful.analysis import estimator
from brimful.analysis.attribution import Attribution
from brimful.analysis.models import find_model
from brimful.analysis.thread import Thread
from brimful.claude import content, roots, tail
from tests.benchmarks import corpus


def single_results(path):
    """Each step whose only addition is one text result: its model, text and true size."""
    thread, added, found = Thread(), [], []

    def add(record, offset):
        last, count = thread.last, thread.count
        if not thread.add(record):
            return
        if thread.count > count:
            now = thread.last
            if last and last.final and last.model == now.model and len(added) == 1:
                tokens, (part,) = now.context - last.total, added
                if part.kind == "tool_result" and tokens >= 500 and len(part.text) >= 400:
                    found.append((find_model(now.model), part.text, tokens))
            added.clear()
        elif record.type != "assistant":
            added.extend(part for part in content.parts(record) if part.sent)

    tail.read(path, tail.Cursor(), add)
    return [each for each in found if each[0]]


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
    rows, seen = [], set()
    for source in sorted(roots.list_sources(corpus.source()), key=lambda source: source.path):
        repository = "/".join(Path(source.path).parent.name.split("--")[:2])
        for model, text, tokens in [] if source.agent else single_results(source.path):
            if (text, tokens) not in seen:  # forks repeat steps
                seen.add((text, tokens))
                rows.append((model.old_tokenizer, repository, source.path, text, tokens))
    for old, weights in (False, estimator.NEW_WEIGHTS), (True, estimator.OLD_WEIGHTS):
        _, repositories, sessions, texts, truths = zip(
            *(row for row in rows if row[0] == old), strict=True
        )
        x, truths, repositories = (
            np.array([counts(text) for text in texts]),
            np.array(truths),
            np.array(repositories),
        )
        held_out = np.zeros(len(truths))
        for repository in set(repositories):
            own = repositories == repository
            fitted, _ = nnls(x[~own] / truths[~own, None], np.ones((~own).sum()))
            held_out[own] = x[own] @ fitted
        print(
            f"{'Older' if old else 'Current'} models: {len(truths)} results in {len(set(repositories))} repositories"
        )
        for name, guesses in (
            ("characters / 4", np.array([len(text) / 4 for text in texts])),
            ("bundled weights", x @ weights),
            ("bundled, calibrated", calibrated(sessions, x @ weights, truths)),
            ("fitted on the others", held_out),
            ("the same, calibrated", calibrated(sessions, held_out, truths)),
        ):
            median, p90 = np.percentile(abs(guesses / truths - 1) * 100, [50, 90])
            print(f"  {name:<22} median {median:4.1f}%   p90 {p90:4.1f}%")


if __name__ == "__main__":
    main()
