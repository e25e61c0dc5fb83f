"""What `brimful doctor` looks at. A check that fails is a finding, and the others still run."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from brimful import clients, formats, logs, paths, settings
from brimful.errors import BrimfulError, StoreReplaced
from brimful.model.client import Client
from brimful.model.wiring import Feature, Wiring
from brimful.redact import redact
from brimful.services.embedded import integration
from brimful.services.history import history
from brimful.services.history.history import Filter
from brimful.services.session import meter
from brimful.services.session.queries import read_history
from brimful.services.workspace import Place, Workspace, live_places
from brimful.store import feed

_LISTED = 10


class Finding(Struct, frozen=True):
    topic: str
    state: Literal["ok", "note", "problem"]
    text: str
    action: str | None = None


def _settings(workspace: Workspace) -> Iterator[Finding]:
    path = paths.settings_file()
    try:
        workspace.use(settings.load())
    except BrimfulError as error:
        yield Finding("Settings", "problem", str(error), "Correct the file, or delete it.")
    else:
        yield Finding("Settings", "ok", str(path) if path.exists() else "The defaults")


def _roots(workspace: Workspace) -> Iterator[Finding]:
    places = workspace.places()
    for root in workspace.roots:
        client = workspace.client_of(root)
        count, folder = sum(place.root == root for place in places), client.files.folders(root)[0]
        try:
            if not count:
                os.listdir(folder)  # noqa: PTH208
        except OSError as error:
            action = (
                f"Start a {client.words.product} session. If it keeps its files elsewhere, set "
                f"{client.words.root_variable}, or add that folder to `roots` in the settings."
            )
            text = f"{folder}: {error.strerror}"
            yield Finding("Roots", "note" if places else "problem", text, action)
        else:
            yield Finding("Roots", "ok", f"{root}: {formats.count(count, 'transcript')}")


def _ledger(workspace: Workspace) -> Iterator[Finding]:
    ledger = workspace.ledger
    with suppress(StoreReplaced):  # which leaves a damaged copy, named below
        (verdict,), *_ = ledger.query("PRAGMA quick_check(1)")
        if verdict != "ok":
            action = "Quit Brimful and move the file away: it is rebuilt from the transcripts."
            yield Finding("Ledger", "problem", f"{ledger.path} is damaged", action)
            return
    requests = read_history(workspace, Filter(), parallel=True).cost().requests
    yield Finding("Ledger", "ok", f"{ledger.path}: {formats.count(requests, 'request')}")
    for copy in sorted(ledger.path.parent.glob("ledger.damaged-*")):
        if not copy.name.endswith(("-wal", "-shm")):
            action = "It may hold the cost of deleted transcripts. Delete it if you can do without."
            yield Finding("Ledger", "note", f"A damaged ledger was set aside as {copy}", action)


def _skipped(workspace: Workspace) -> Iterator[Finding]:
    troubles = sorted(history.troubles(workspace), key=lambda each: not each.error)
    for each in troubles[:_LISTED]:
        if each.error:
            action = "Its figures are missing until it can be read."
            yield Finding("Skipped", "problem", f"{each.path}: {each.error}", action)
        else:
            lines = formats.count(each.skipped_lines, "unreadable line")
            yield Finding("Skipped", "note", f"{each.path}: {lines}; the rest is counted")
    if len(troubles) > _LISTED:
        yield Finding(
            "Skipped", "note", f"And {formats.count(len(troubles) - _LISTED, 'more file')}"
        )
    if not troubles:
        yield Finding("Skipped", "ok", "No unreadable lines or files")


def _sessions(workspace: Workspace) -> Iterator[Finding]:
    places = workspace.places()
    live = live_places(workspace, workspace.clients(), places)
    if not places:
        yield Finding("Sessions", "note", "None yet", "`brimful demo` plays a generated one.")
        return
    yield Finding("Sessions", "ok", f"{len(places):,} on disk, {len(live)} live")
    for place in live[:_LISTED] or filter(None, [workspace.latest(places)]):
        yield from _limit(workspace, place)


def _limit(workspace: Workspace, place: Place) -> Iterator[Finding]:
    status = meter.read_status(workspace, place, workspace.clients())
    state = f"live, {status.live_basis}" if status.live else "the latest"
    client = clients.named(place.source.client)
    named = f"{status.name} ({state}; {status.model_name})"
    if status.limit.tokens is None:
        action = f"Run {client.words.context} in the session, or set a limit under [limits.models]."
        yield Finding(
            "Limit", "problem" if status.requests else "note", f"{named}: unknown", action
        )
        return
    yield Finding("Limit", "ok", f"{named}: {status.limit}, {status.limit.explanation}")
    has_status_line = Feature.STATUS_LINE in client.installer().FEATURES
    if has_status_line and status.live and not feed.read_feed(place.session_id):
        text = "No status line has reported this session's window"
        yield Finding("Limit", "note", text, "With `brimful install`, the client's own is used.")


def _controls(workspace: Workspace) -> Iterator[Finding]:
    """What would set the limit of a session that starts here."""
    own = workspace.settings.limits
    sources = [f"your setting for {name}: {n:,}" for name, n in (own.projects | own.models).items()]
    targets = integration.targets(workspace).items()
    found = [client.overrides(root, str(Path.cwd())) for root, client in targets]
    sources += [setting for each in found for setting in each.settings]
    text = "; ".join(sources) or "none, so each model's default holds"
    yield Finding("Limit", "ok", f"Overrides in this folder: {text}")
    for each in found:
        if each.unreadable:
            action = "Correct the file. Until then, no limit that it sets is known."
            yield Finding("Limit", "problem", each.unreadable, action)


def _wiring(root: Path, client: Client, is_default: bool) -> Iterator[Finding]:
    install = "Run `brimful install" + ("`." if is_default else f" --root {root}`.")
    match integration.state(root):
        case Wiring.INSTALLED:
            text = f"{integration.features(client).capitalize()} in {root}"
            yield Finding("Integration", "ok", text)
        case Wiring.ABSENT:
            text = f"No {integration.features(client, 'or')} in {root}"
            yield Finding("Integration", "note", text, install)
            return
        case Wiring.DISPLACED:
            text = f"Another status line has taken the place of Brimful's in {root}"
            yield Finding("Integration", "problem", text, f"{install} Both then show.")
        case Wiring.OUTDATED:
            text = f"A part is missing in {root}, or runs another copy of Brimful"
            yield Finding("Integration", "problem", text, install)
    for obstacle in integration.obstacles(root, str(Path.cwd())):
        yield Finding("Integration", "problem", obstacle.text, obstacle.action)


def _mcp_server(root: Path, client: Client) -> Finding:
    for each in client.extensions.configured(root, str(Path.cwd())):
        if each.kind == "mcp_server" and "brimful" in each.name.lower():
            return Finding("Integration", "ok", f"MCP server in {each.place}")
    text = f"No MCP server named brimful in {client.words.product}"
    return Finding("Integration", "note", text, f"Run `{integration.mcp_command(client)}`.")


def _integration(workspace: Workspace) -> Iterator[Finding]:
    targets = integration.targets(workspace)
    for root in dict.fromkeys([*targets, *integration.installed_roots()]):
        try:
            yield from _wiring(root, workspace.client_of(root), root in targets)
        except BrimfulError as error:  # the other roots are still checked
            yield Finding("Integration", "problem", str(error))
    for root, client in targets.items():
        yield _mcp_server(root, client)


def _log(_: Workspace) -> Iterator[Finding]:
    with suppress(FileNotFoundError):
        lines = logs.log_file().read_text(encoding="utf-8", errors="replace").splitlines()
        if errors := [line for line in lines if " ERROR " in line]:
            text = f"{formats.count(len(errors), 'error')} in {logs.log_file()}"
            yield Finding("Log", "note", text, f"The last: {errors[-1][:400]}")


_CHECKS: dict[Callable[[Workspace], Iterator[Finding]], str] = {
    _settings: "Settings",
    _roots: "Roots",
    _ledger: "Ledger",
    _skipped: "Skipped",
    _sessions: "Sessions",
    _controls: "Limit",
    _integration: "Integration",
    _log: "Log",
}


def examine(workspace: Workspace) -> Iterator[Finding]:
    """Give it a workspace with the default settings: reading the user's is the first check."""
    for check, topic in _CHECKS.items():
        try:
            for found in check(workspace):
                action = found.action and redact(found.action)
                yield Finding(found.topic, found.state, redact(found.text), action)
        except (BrimfulError, OSError) as error:
            yield Finding(topic, "problem", redact(str(error)))
