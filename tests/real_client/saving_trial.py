"""Runs one workload before and after Brimful applies a saving, with either client."""

import json

from tests.real_client.common import brimful, check

TOLERANCE = 0.1  # of the measured saving


def try_saving(label, rig, wanted, run, settings):
    """`wanted` is the saving's kind and name, and `settings` lists the files that undo restores."""

    def spent():
        return json.loads(brimful(rig, "cost", "--json"))["usd"]

    def listed():
        found = json.loads(brimful(rig, "savings", "--json"))
        return next((each for each in found if (each["kind"], each["name"]) == wanted), None)

    def contents():
        return {path: path.read_bytes() for path in settings()}

    run("a")
    before, saving, files = spent(), listed(), contents()
    check(f"{label}: is proposed", saving, "" if saving else brimful(rig, "savings", "--curves"))
    if not saving:
        return None
    brimful(rig, "savings", "--apply", saving["id"], "--yes")
    run("b")
    after = spent() - before
    measured, predicted = before - after, saving["usd_alone"]
    if not predicted:  # a higher limit can cost more, which only its curve says
        predicted = saving["curve"]["today"]["usd"] - saving["curve"]["recommended"]["usd"]
    error = (predicted - measured) / measured
    claim = f"{label}: predicted ${predicted:.4f}, measured ${measured:.4f} ({error:+.1%})"
    check(claim, abs(error) <= TOLERANCE, f"of runs that cost ${before:.2f} and ${after:.2f}")
    later = listed()
    check(f"{label}: is confirmed: {later['effect']}", later["state"] == "confirmed")
    brimful(rig, "savings", "--undo", saving["id"], "--yes")
    check(f"{label}: undo restores the files", contents() == files)
    return {
        "title": saving["title"],
        "predicted": predicted,
        "measured": measured,
        "effect": later["effect"],
    }
