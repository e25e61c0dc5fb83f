"""The real client is auto-compacted three times, by summaries that leave out all that matters.

    python -m tests.real_client.handoff CLIENT OUT

An instruction from the first prompt and a pin must reach the summarizer and the next request each
time, without piling up. Another project's pin must reach neither. OUT gets those requests.
"""

import json

from tests.real_client.common import arguments, brimful, check, finish, require_empty
from tests.tools.recorder.driver import HOME, OUT, PROJECT, Rig, enter_sandbox
from tests.tools.recorder.mock_api import Reply

RULE = "Never touch the migrations folder."
PIN = "Prices are whole cents, not floats."
OTHER_PIN = "The blog is written in Portuguese."


def install(rig):
    rig.env["BRIMFUL_HOME"] = str(HOME / "brimful")
    rig.write(path := rig.config / "settings.json", json.dumps(rig.settings))
    brimful(rig, "install", "--yes")
    rig.settings = json.loads(path.read_text())
    (blog := HOME / "blog").mkdir()
    brimful(rig, "pin", PIN, "--project", str(PROJECT))
    brimful(rig, "pin", OTHER_PIN, "--project", str(blog))


def compact(rig, terminal, number):
    """The summarizer's request and the next main one, as text."""
    terminal.say(f"Think about step {number}", Reply("Quite full.", context=368_000))
    seen = len(rig.api.requests)
    terminal.say("Carry on", Reply(f"Carrying on after {number}."))
    bodies = {}
    for entry, body in list(zip(rig.api.requests, rig.api.bodies, strict=True))[seen:]:
        bodies.setdefault(entry["kind"], json.dumps(body["messages"], indent=1))
    for kind, text in bodies.items():
        (OUT / f"{number}-{kind}.json").write_text(text)
    return bodies.get("compaction", ""), bodies["main"]


def paste_command(rig, terminal):
    """The client takes a long paste for a prompt, so the command must stay short."""
    rules = " ".join(f"Always test the module with number {n} first." for n in range(30))
    terminal.say(rules[:750], Reply("Noted."))
    terminal.say(rules[750:], Reply("Noted again."))
    command, seen = brimful(rig, "handoff", "--compact").strip(), len(rig.api.requests)
    terminal.submit(f"\x1b[200~{command}\x1b[201~")
    terminal.settle(3)
    (OUT / "pasted.txt").write_text(terminal.screen())
    kinds = [entry["kind"] for entry in rig.api.requests[seen:]]
    check("the command is nearly as long as it may be", len(command) > 700, command)
    check("the copied command compacts", "compaction" in kinds and "main" not in kinds, kinds)
    sent = json.dumps(rig.api.bodies[seen:])
    check("and its text reaches the summarizer", json.dumps(command[9:])[1:-1] in sent)


def run(rig):
    install(rig)
    with rig.terminal() as terminal:
        terminal.say(f"Add the parcel tax to the cart total. {RULE}", Reply("Understood."))
        for number in 1, 2, 3:
            summarizer, following = compact(rig, terminal, number)
            # The conversation that it summarizes comes first, and may hold them as well.
            told = summarizer.partition("Additional Instructions:")[2]
            for name, text in ("instruction", RULE), ("pin", PIN):
                check(f"{number}: the summarizer is told the {name} once", told.count(text) == 1)
                check(
                    f"{number}: its conversation has it at most once", summarizer.count(text) <= 2
                )
                check(f"{number}: the next request has it once", following.count(text) == 1)
            check(f"{number}: neither has the other pin", OTHER_PIN not in summarizer + following)
        rig.api.summary = f'The user said: "{RULE}"'
        following = compact(rig, terminal, 4)[1]
        print(
            "With a summary that quotes it, the next request has it", following.count(RULE), "times"
        )
        paste_command(rig, terminal)
    report = json.loads(brimful(rig, "report", "--json"))
    triggers = [each["trigger"] for each in report["compactions"]]
    check("all but the last were automatic", triggers == ["auto"] * 4 + ["manual"], triggers)
    lost = [each["lost"] for each in report["compactions"]]
    check("what the hook gave back is not listed as lost", not any(lost), lost)
    log = HOME / "brimful/brimful.log"
    check("Brimful logged no error", not log.exists(), log.exists() and log.read_text())


if __name__ == "__main__":
    given = arguments(__doc__)
    require_empty(given.out)
    enter_sandbox(given.client, given.out)
    run(Rig())
    finish()
