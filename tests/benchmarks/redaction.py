"""Scores redaction both ways: the secrets that it hides, and what it hides in real sessions.

python -m tests.benchmarks.redaction [--hits]

Each distinct line of the sessions counts once. `--hits` prints the lines that are changed, with
what is hidden between ⟦ and ⟧, so that a reader can judge which hits are false.
"""

import json
import sys
import time

from brimful.redact import plain, redact, secret_spans
from tests.benchmarks import corpus
from tests.more_secret_forms import MORE_FORMS
from tests.secret_forms import FORMS, LATER_FORMS, leaks

NOT_TEXT = ("signature", "data", "base64")  # of thinking and of images, which are never shown


def strings(value):
    if isinstance(value, str):
        yield plain(value)
    elif isinstance(value, list):
        for each in value:
            yield from strings(each)
    elif isinstance(value, dict):
        for key, each in value.items():
            if key not in NOT_TEXT:
                yield from strings(each)


def texts(root):
    """What was said, thought, sent to tools and returned by them."""
    for path in sorted(root.rglob("*.jsonl")):
        for line in path.read_bytes().splitlines():
            try:
                yield from strings(json.loads(line)["message"]["content"])
            except (ValueError, KeyError, TypeError):
                continue


def main():
    for label, forms in ("forms", FORMS), ("later forms", LATER_FORMS), ("more", MORE_FORMS):
        missed = [text for text, secret in forms if leaks(secret, redact(text))]
        print(f"Hidden: {len(forms) - len(missed)} of {len(forms)} {label}")
        for text in missed:
            print(f"  missed {text!r}")
    lines, hits, size, spent = set(), {}, 0, 0.0
    for text in dict.fromkeys(texts(corpus.source())):
        lines.update(filter(str.strip, text.split("\n")))
        began = time.process_time()
        spans = secret_spans(text)
        spent, size = spent + time.process_time() - began, size + len(text)
        for start, end in spans:
            before = text[text.rfind("\n", 0, start) + 1 : start]
            after = text[end:].partition("\n")[0]
            line = before + text[start:end] + after
            hits.setdefault(line, f"{before[-70:].lstrip()}⟦{text[start:end][:50]}⟧{after[:20]}")
    print(f"Changed: {len(hits)} of {len(lines):,} lines, at {size / spent / 1e6:.1f} MB/s")
    if "--hits" in sys.argv:
        print(*(repr(hit)[1:-1] for hit in dict.fromkeys(hits.values())), sep="\n")


if __name__ == "__main__":
    main()
