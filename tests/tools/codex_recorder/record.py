"""Record what the real Codex client writes to disk for a scripted session.

    python -m tests.tools.codex_recorder.record CLIENT SCENARIO OUT

CLIENT is the native `codex` executable, not npm's launcher. OUT must be empty or missing.
Needs Linux with unshare, ip and git; the `terminal` scenario also needs tmux.
"""

from __future__ import annotations

from tests.tools.codex_recorder.driver import Options, Rig, enter_sandbox
from tests.tools.codex_recorder.scenarios import SCENARIOS, measure_limit
from tests.tools.sandbox import OUT, recorder_parser


def main() -> None:
    parser = recorder_parser(__doc__, SCENARIOS)
    parser.add_argument("--model", help="default: the client's own")
    parser.add_argument("--context-window", type=int, help="sets model_context_window")
    parser.add_argument("--limit", type=int, help="sets model_auto_compact_token_limit")
    parser.add_argument("--config", action="append", default=[], help="a line for config.toml")
    parser.add_argument("--compaction", choices=("remote", "local"), default="remote")
    args = vars(parser.parse_args())
    client, scenario, out = args.pop("client"), args.pop("scenario"), args.pop("out")
    client = enter_sandbox(client, out)
    options = Options(**args)
    if scenario == "auto_config" and not (options.limit or options.context_window):
        options.limit = 60_000
    limit = measure_limit(Rig(client, options))
    rig = Rig(client, options)
    rig.limit = limit
    try:
        SCENARIOS[scenario](rig)
    finally:
        rig.save(OUT, scenario)
    if unused := rig.api.unused():
        raise SystemExit(f"the client never asked for these replies: {unused}")
    print(f"{scenario}: limit {limit}, {len(rig.api.requests)} requests")


if __name__ == "__main__":
    main()
