"""Measure where a real Codex compacts, and report any drift from the limit that Brimful resolves.

    python -m tests.real_client.codex_drift CLIENT OUT

It measures every model in the client's own catalog, and each setting that moves the limit.
Brimful is asked first, before the client has logged its limit or compacted.
The status is 1 where they differ. OUT gets the figures as drift.json.
"""

import json

from tests.real_client.common import arguments, check, finish, require_empty, status
from tests.tools.codex_recorder.driver import Options, Rig, enter_sandbox
from tests.tools.codex_recorder.mock_api import Reply
from tests.tools.codex_recorder.scenarios import measure_limit
from tests.tools.sandbox import OUT

LIMIT = "model_auto_compact_token_limit"
SETTINGS = [
    ("an unknown model", Options(model="next-years-model"), ()),
    ("a smaller window", Options(context_window=100_000), ()),
    ("a window above the cap", Options(context_window=2_000_000), ()),
    ("a lower limit", Options(limit=60_000), ()),
    ("a limit above 90%", Options(limit=1_000_000), ()),
    ("a limit given with -c", Options(limit=60_000), ("-c", f"{LIMIT}=70000")),
]


def cases(client):
    rig = Rig(client, Options())
    print(rig.run("--version").strip())
    models = json.loads(rig.run("debug", "models", "--bundled"))["models"]
    return [(each["slug"], Options(model=each["slug"]), ()) for each in models] + SETTINGS


def measure(client, options, flags):
    rig = Rig(client, options)
    with rig.server(*flags) as server:
        server.say(server.start(), "Hello", Reply("Hello."))
        said = status(rig)
    return said, measure_limit(rig, *flags)


def run(client):
    rows = []
    for name, options, flags in cases(client):
        said, measured = measure(client, options, flags)
        limit, source = said["limit"]["tokens"], said["limit"]["source"]
        figures = f"client {measured or 'never':>8}  Brimful {limit or '?':>8}"
        check(f"{name:<28} {figures}  {source}", limit == measured)
        rows.append({"case": name, "model": said["model"], "client": measured, "brimful": limit})
    (OUT / "drift.json").write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    given = arguments(__doc__, client="codex")
    require_empty(given.out)
    run(enter_sandbox(given.client, given.out))
    finish()
