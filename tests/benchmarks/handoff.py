"""Scores handoffs, and the lists of what was lost, against labelled sessions.

    python -m tests.benchmarks.handoff LABELS.json [--show]

LABELS is a list of sessions, each with `path`, `compactions` (each with the `uuid` of its boundary)
and `messages`. A message has `row_uuid`, `channel`, `conveyed` and `standing`, a list of
instructions with `quote`, `borderline`, `superseded` and `kept`. `kept` and `conveyed` say for each
later compaction whether its summary has the instruction, or the gist of the message.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

from brimful import clients
from brimful.analysis.handoff import text
from brimful.analysis.handoff.trail import Trail
from brimful.fold import Fold
from brimful.services.session.trail import gatherer_of


def flat(words):
    return "".join(
        re.findall(r"\w", words.replace(" (Recommended)", "").replace("\\n", "").lower())
    )


def offsets(path):
    """Where each row of a transcript starts, by its id."""
    found, at = {}, 0
    with Path(path).open("rb") as stream:
        for line in stream:
            found.setdefault(json.loads(line).get("uuid"), at)
            at += len(line)
    return found


def gatherer_at(path, offset=None):
    """What a hook would have found with the transcript written up to `offset`."""
    fold = Fold(clients.named("claude").files.outside_source(Path(path)), Trail)
    if offset != 0:
        fold.advance(offset)
    return gatherer_of(fold.sink, fold.source), fold.reader.facts.cwd


def score_carried(session, rows, counts, show):
    """At each compaction, and at the end for instructions that no compaction follows."""
    for moment in [*(each["uuid"] for each in session["compactions"]), None]:
        gatherer, project = gatherer_at(session["path"], rows[moment] if moment else None)
        carried = flat(text.for_summarizer(gatherer.entries(project)))
        for message in session["messages"]:
            for rule in message["standing"]:
                if moment in rule["kept"] or not (moment or rule["kept"]):
                    found = flat(rule["quote"]) in carried
                    groups = ["carried at a compaction" if moment else "carried at the end"]
                    if moment:
                        groups.append(f"  of which channel {message['channel']}")
                        groups += ["  of which not borderline"] * (not rule.get("borderline"))
                    counts.update((group, found) for group in groups)
                    if not found:
                        show("not carried", message["channel"], rule["quote"])


def truth_of(listed, said, messages, compaction):
    """Whether a listed instruction is labelled as standing, and whether it was really lost."""
    message = messages.get(next((e.ref for e in reversed(said) if e.line == listed), None))
    if message is None:
        return False, False
    own = flat(listed)
    rules = [r for r in message["standing"] if flat(r["quote"]) in own or own in flat(r["quote"])]
    if rules:
        return True, not all(rule["kept"].get(compaction, True) for rule in rules)
    return False, not message["conveyed"].get(compaction, True)


def score_lost(session, rows, counts, show):
    messages = {rows[message["row_uuid"]]: message for message in session["messages"]}
    whole, project = gatherer_at(session["path"])
    cuts = {cut.ref: cut for cut in whole.trail.cuts}
    for compaction in (each["uuid"] for each in session["compactions"]):
        said = gatherer_at(session["path"], rows[compaction])[0].entries(project)
        lost = whole.lost(cuts[rows[compaction]], project) or ()
        counts.update(
            (f"listed, unlabelled: {e.kind}", True) for e in lost if e.kind != "instruction"
        )
        listed = [each.text for each in lost if each.kind == "instruction"]
        verdicts = [truth_of(line, said, messages, compaction) for line in listed]
        for line, (standing, really) in zip(listed, verdicts, strict=True):
            counts["listed as lost, and really lost", really] += 1
            counts["listed as lost, and both standing and lost", really and standing] += 1
            show("listed", f"standing={standing} lost={really}", line)
        if listed:
            print(f"{compaction[:8]}: {sum(lost for _, lost in verdicts)} of {len(listed)} right")
        for rule in (rule for message in session["messages"] for rule in message["standing"]):
            if rule["kept"].get(compaction) is False:
                counts[
                    "really lost, and listed", flat(rule["quote"]) in flat(" ".join(listed))
                ] += 1


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("labels", type=Path)
    parser.add_argument("--show", action="store_true", help="print each miss and each listed loss")
    given = parser.parse_args()
    counts, show = Counter(), print if given.show else lambda *_: None
    for session in json.loads(given.labels.read_text(encoding="utf-8")):
        rows = offsets(session["path"])
        score_carried(session, rows, counts, show)
        score_lost(session, rows, counts, show)
    for group in sorted({group for group, _ in counts}, key=lambda g: (g.lstrip()[:2] == "of", g)):
        print(f"{group}: {counts[group, True]} of {counts[group, True] + counts[group, False]}")


if __name__ == "__main__":
    main()
