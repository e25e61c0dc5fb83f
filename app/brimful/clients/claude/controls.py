"""The flags, variables and settings that move the auto-compact point, in the client's order."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from brimful.clients.decoding import typed
from brimful.clients.files import entries, extended, is_blank, plain, read_json
from brimful.clients.folders import project_folder
from brimful.formats import parse_tokens
from brimful.model.limit import Origin
from brimful.model.process import Registration

WINDOW = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
PERCENT = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"
MAX_OUTPUT = "CLAUDE_CODE_MAX_OUTPUT_TOKENS"
MAX_CONTEXT = "CLAUDE_CODE_MAX_CONTEXT_TOKENS"
NO_1M = "CLAUDE_CODE_DISABLE_1M_CONTEXT"
NO_AUTO = "DISABLE_AUTO_COMPACT"
NO_COMPACT = "DISABLE_COMPACT"
CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
VARIABLES = (WINDOW, PERCENT, MAX_OUTPUT, MAX_CONTEXT, NO_1M, NO_AUTO, NO_COMPACT, *CLOUDS)
_SMALLEST_WINDOW = 100_000
_MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}.get(sys.platform, "/etc/claude-code")


class _File(Struct, rename="camel"):
    """The only keys that are read. `.claude.json` also holds sign-in state."""

    env: Any = None
    auto_compact_window: Any = None
    auto_compact_enabled: Any = None
    model_settings: Any = None
    model: Any = None


class Launch(Struct, frozen=True):
    """What is kept of a running client's command line and environment."""

    started: float | None = None
    variables: dict[str, str] = {}
    autocompact: str | None = None
    model: str | None = None
    settings: _File | None = None
    variables_known: bool = False
    flags_known: bool = False


class WindowRule(Struct, frozen=True):
    """One place that sets the compact window. No tokens means "auto", the model's default."""

    tokens: int | None
    source: str
    origin: Origin
    model: str | None = None
    read_once: bool = False  # when the client starts, unlike the variables in a settings file
    edited: bool = False  # since the client started, which then may not have read it


class Controls(Struct, frozen=True):
    windows: tuple[WindowRule, ...] = ()  # strongest first
    percent: float | None = None
    max_output: int | None = None
    max_context: int | None = None
    no_1m: bool = False
    no_compact: bool = False
    cloud: bool = False  # Bedrock, Vertex or Foundry serves the models
    set_in: dict[str, str] = {}  # the settings file that sets each variable, where one does
    off_by: str | None = None  # what switches auto-compact off
    model: str | None = None
    started: float | None = None  # when the running client started
    edited: float = 0  # when a settings file last changed
    unreadable: tuple[str, ...] = ()  # the settings files that are left out, such as for bad JSON

    @property
    def left_out(self) -> str:
        return f"Claude Code's {' and '.join(self.unreadable)} cannot be read as JSON"

    def where(self, variable: str) -> tuple[str, Origin]:
        """A variable's name with the place that sets it, and the kind of that place."""
        if file := self.set_in.get(variable):
            return f"{variable} in {file}", Origin.SETTINGS
        return f"{variable} in Claude Code's environment", Origin.VARIABLE


def _named(environment: Any) -> dict[str, str]:
    if not isinstance(environment, Mapping):
        return {}
    return {name: str(environment[name]) for name in VARIABLES if name in environment}


def _flag(arguments: Sequence[str], name: str) -> str | None:
    values = [after for before, after in pairwise(arguments) if before == name]
    values += [a.partition("=")[2] for a in arguments if a.startswith(name + "=")]
    return values[-1] if values else None


def _given_settings(value: str | None, folder: Path | None) -> _File | None:
    """`--settings` takes JSON, or a file's path."""
    if not value:
        return None
    inline = value.lstrip().startswith("{")
    file = (
        typed(value.encode(errors="replace"), _File)
        if inline
        else read_json((folder or Path()) / value, _File)
    )
    return replace(file, env=_named(file.env)) if file else None


def launch_from(environment: Mapping[str, str], entry: Registration | None = None) -> Launch:
    """For a process that the client started, and that has inherited its variables."""
    return Launch(entry.started if entry else None, _named(environment), variables_known=True)


def launch_of(entry: Registration) -> Launch:
    """Read a process that the registry names. Another user's process gives only its start."""
    import psutil

    with suppress(psutil.Error, OSError):
        process = psutil.Process(entry.pid)
        arguments = process.cmdline()
        return Launch(
            started=entry.started or process.create_time(),
            variables=_named(process.environ()),
            autocompact=_flag(arguments, "--autocompact"),
            model=_flag(arguments, "--model"),
            settings=_given_settings(
                _flag(arguments, "--settings"), project_folder(entry.cwd, running=True)
            ),
            variables_known=True,
            flags_known=True,
        )
    return Launch(entry.started)


@lru_cache(maxsize=1024)
def _inside(folder: str | Path, name: str) -> Path:
    """Finding savings asks for the same paths many times, and pathlib is slow to make one."""
    return Path(folder, name)


def _repository(folder: str) -> str | None:
    while not os.path.exists(os.path.join(folder, ".git")):  # noqa: PTH110, PTH118
        if folder == (folder := os.path.dirname(folder)):  # noqa: PTH120
            return None
    return folder


def settings_files(
    root: Path | None, cwd: str | None, running: bool = False
) -> list[tuple[str, Path]]:
    """The settings files of a session with their names, strongest first. Some may not exist."""
    drop_ins = (Path(plain(entry.path)) for entry in entries(f"{_MANAGED}/managed-settings.d"))
    parts = sorted((path for path in drop_ins if path.match("*.json")), reverse=True)
    parts.append(_inside(_MANAGED, "managed-settings.json"))
    files = [("managed settings", path) for path in parts]
    if folder := str(project_folder(cwd, running) or ""):
        for place in dict.fromkeys((_repository(folder) or folder, folder)):
            files.append(("local settings", _inside(place, ".claude/settings.local.json")))
        files.append(("project settings", _inside(folder, ".claude/settings.json")))
    if root:
        files.append(("user settings", _inside(root, "settings.json")))
    return files


def state_file(root: Path) -> Path:
    """`.claude.json` is inside a root that CLAUDE_CONFIG_DIR names, and beside the default one."""
    if (inside := _inside(root, ".claude.json")).exists():
        return inside
    usual = _inside(os.path.expanduser("~"), ".claude")  # noqa: PTH111
    if root == usual or root == Path(os.path.realpath(usual)):  # it may be a symlink
        return usual.with_name(".claude.json")
    return root.with_name(".claude.json") if root.name == ".claude" else inside


def _file_windows(name: str, file: _File, edited: bool) -> list[WindowRule]:
    by_model = file.model_settings if isinstance(file.model_settings, dict) else {}
    values = [(m, v.get("autoCompactWindow")) for m, v in by_model.items() if isinstance(v, dict)]
    return [
        WindowRule(
            None if value == "auto" else int(value),
            f"autoCompactWindow in {name}",
            Origin.SETTINGS,
            model=model,
            read_once=True,
            edited=edited,
        )
        for model, value in (*values, (None, file.auto_compact_window))
        if (model and value == "auto")
        or (isinstance(value, int | float) and _SMALLEST_WINDOW <= value <= 10**9)
    ]


def _flag_windows(text: str | None) -> list[WindowRule]:
    """The flag, unlike the variable, takes "auto", and reads a bare 100 to 1000 as thousands."""
    tokens = parse_tokens(text)
    if tokens and text and text.strip().isdigit() and 100 <= tokens <= 1000:
        tokens *= 1000
    if not tokens and text != "auto":
        return []
    window = max(tokens, _SMALLEST_WINDOW) if tokens else None
    return [WindowRule(window, "--autocompact", Origin.FLAG)]


def read_controls(root: Path | None, cwd: str | None, launch: Launch | None = None) -> Controls:
    launch = launch or Launch()
    files: list[tuple[str, _File]] = []
    edits: dict[str, float] = {}
    unreadable: list[str] = []
    for name, path in settings_files(root, cwd, launch.variables_known or bool(launch.started)):
        with suppress(OSError):
            edited = os.stat(extended(path)).st_mtime  # noqa: PTH116  (most do not exist)
            if file := read_json(path, _File):
                edits[name] = max(edits.get(name, 0), edited)
                files.append((name, file))
            elif not is_blank(path):
                unreadable.append(name)
    if launch.settings:
        managed = sum(name.startswith("managed") for name, _ in files)
        files.insert(managed, ("--settings", launch.settings))
    started = launch.started or float("inf")
    windows = [w for n, f in files for w in _file_windows(n, f, edits.get(n, 0) > started)]
    if root and (state := read_json(state_file(root), _File)):
        files.append((".claude.json", _File(state.env, None, state.auto_compact_enabled)))

    variables = dict(launch.variables)
    set_in: dict[str, str] = {}
    for name, file in reversed(files):
        variables |= (named := _named(file.env))
        set_in |= dict.fromkeys(named, name)

    on = {name for name, value in variables.items() if value.lower() in ("1", "true", "yes", "on")}
    off_by = next((name for name in (NO_COMPACT, NO_AUTO) if name in on), None)
    switches = [
        (n, f.auto_compact_enabled) for n, f in files if isinstance(f.auto_compact_enabled, bool)
    ]
    if not off_by and switches and not switches[0][1]:
        off_by = f"autoCompactEnabled in {switches[0][0]}"
    percent = 0.0
    with suppress(ValueError):
        percent = float(variables.get(PERCENT, 0))
    controls = Controls(
        windows=(*_flag_windows(launch.autocompact), *windows),
        percent=percent if 0 < percent <= 100 else None,
        max_output=parse_tokens(variables.get(MAX_OUTPUT)) or None,
        max_context=parse_tokens(variables.get(MAX_CONTEXT)) or None,
        no_1m=NO_1M in on,
        no_compact=NO_COMPACT in on,
        cloud=not on.isdisjoint(CLOUDS),
        set_in=set_in,
        off_by=off_by,
        model=launch.model or next((f.model for _, f in files if isinstance(f.model, str)), None),
        started=launch.started,
        edited=max(edits.values(), default=0),
        unreadable=tuple(dict.fromkeys(unreadable)),
    )
    if tokens := parse_tokens(variables.get(WINDOW)):
        window = WindowRule(max(tokens, _SMALLEST_WINDOW), *controls.where(WINDOW))
        return replace(controls, windows=(window, *controls.windows))
    return controls
