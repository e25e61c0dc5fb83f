"""`config` and `doctor`."""

import os
import tomllib
from collections.abc import Iterator
from typing import Any

import msgspec

from brimful import __version__, logs, paths, settings
from brimful.cli import output
from brimful.cli.options import Arguments, Parser, Run
from brimful.redact import plain
from brimful.services.workspace import Workspace

_SIGNS = {"ok": ("✓", "green"), "note": ("·", "yellow"), "problem": ("✗", "red")}


def _leaves(values: dict[str, Any], written: Any, prefix: str = "") -> Iterator[dict[str, Any]]:
    for name, value in values.items():
        key = prefix + (name if name.replace("-", "_").isidentifier() else f'"{name}"')
        if isinstance(value, dict) and value:
            yield from _leaves(value, written.get(name, {}), key + ".")
        elif value is not None:
            yield {"key": key, "value": value, "source": "file" if name in written else "default"}


def _roots(workspace: Workspace) -> Iterator[dict[str, str]]:
    for root, found in workspace.found.items():
        yield {"path": str(root), "source": found.origin}


def config(parser: Parser) -> Run:
    parser.add_roots()
    parser.add_formats()

    def run(arguments: Arguments) -> None:
        text = settings.read_text()
        with Workspace(arguments.root, settings.parse(text)) as workspace:
            roots = list(_roots(workspace))
            values = list(_leaves(msgspec.to_builtins(workspace.settings), tomllib.loads(text)))
            files = {
                "settings": str(paths.settings_file()),
                "ledger": str(workspace.ledger.path),
                "log": str(logs.log_file()),
            }
        moved = "BRIMFUL_HOME" if os.environ.get("BRIMFUL_HOME") else "default"
        if arguments.json:
            output.print_json(
                {"files": files | {"source": moved}, "roots": roots, "settings": values}
            )
            return
        rows = [(f"{name} file", path, moved) for name, path in files.items()]
        rows += [("root", root["path"], root["source"]) for root in roots]
        rows += [(v["key"], msgspec.json.encode(v["value"]).decode(), v["source"]) for v in values]
        width = max(len(key) for key, _, _ in rows)
        for key, value, source in rows:
            shown = (plain(value), "" if source == "default" else "bold")
            output.say(f"{plain(key):<{width}}  ", shown, (f"  ({source})", "dim"))

    return run


def doctor(parser: Parser) -> Run:
    parser.add_roots()
    parser.add_formats()
    parser.epilog = "It exits with 0 whatever it finds. With --json, `ok` says whether all is well."

    def run(arguments: Arguments) -> None:
        from brimful.cli.commands import desktop_checks
        from brimful.services import doctor

        with Workspace(arguments.root, settings.Settings()) as workspace:
            findings = [*doctor.examine(workspace), *desktop_checks.examine()]
        problems = sum(finding.state == "problem" for finding in findings)
        if arguments.json:
            output.print_json({"version": __version__, "ok": not problems, "findings": findings})
            return
        output.say((f"Brimful {__version__}", "bold"))
        topic = ""
        for finding in findings:
            name, topic = finding.topic if finding.topic != topic else "", finding.topic
            output.say((f"{name:<12}", "bold"), _SIGNS[finding.state], " ", finding.text)
            if finding.action:
                output.say(" " * 14, (finding.action, "dim"))

    return run
