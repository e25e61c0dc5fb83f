"""Live sessions in every state, as someone with a busy day has them."""

import time

from brimful.demo.writer import Writer

URGENT_FIRST = [
    "Cart work", "Nightly backups", "Rate limits", "Release notes", "Search index", "Dark mode",
]  # fmt: skip
_PROJECTS = ["shop", "infra", "api", "docs", "search", "app"]


def working(root, project="shop", title="Cart work", context=80_000, ago=300):
    """A session whose turn began so many seconds ago. It is not registered yet."""
    session = Writer(root, cwd=f"/work/{project}", clock=time.time() - ago)
    session.title(title)
    session.prompt("Go on")
    for share in 0.5, 0.8, 0.9, 0.94, 0.96, 0.98, 0.99, 1:
        session.reply(round(context * share), 0, [call := session.call("Glob")])
        session.result(call, "")
    session.clock, session.context = None, context
    return session


def wait_for_permission(session, ago=120, **entry):
    session.reply(session.context, 0, [session.call("Bash", command="npm test")])
    since = (time.time() - ago) * 1000
    waiting = {"status": "waiting", "waitingFor": "permission prompt", "statusUpdatedAt": since}
    session.register(**waiting | entry)


def finish(session, **entry):
    session.reply(session.context, 0)
    session.register(status="idle", **entry)


def fail(session, **entry):
    session.reply(0, 0, "API Error: 529", message={"model": "<synthetic>"}, isApiErrorMessage=True)
    session.register(status="idle", **entry)


def crowd(root, pid=None):
    """One session of each group, by title."""
    contexts = 80_000, 120_000, 323_000, 176_000, 60_000, 270_000
    made = [working(root, *each) for each in zip(_PROJECTS, URGENT_FIRST, contexts, strict=True)]
    wait_for_permission(made[0], pid=pid, slot=1)
    fail(made[1], pid=pid, slot=2)
    made[2].register(pid, slot=3)
    finish(made[3], pid=pid, slot=4)
    made[4].register(pid, slot=5)
    made[5].prompt("[Request interrupted by user]")
    made[5].register(pid, slot=6, status="idle")
    return dict(zip(URGENT_FIRST, made, strict=True))
