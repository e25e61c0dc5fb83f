"""The user's settings: one TOML file, checked against these types."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from brimful import paths
from brimful.errors import BrimfulError

Percent = Annotated[int, Meta(ge=1, le=100)]
Count = Annotated[int, Meta(ge=1, le=10**9)]
Limit = Annotated[int, Meta(ge=1_000, le=10**9)]
Dollars = Annotated[float, Meta(ge=0, le=10**6)]
Segment = Literal[
    "pie", "context", "runway", "habits", "cost", "cache", "skills", "branch", "folder"
]
ClueKind = Literal[
    "window_pressure", "oversized_result", "repeated_read", "duplicate_result", "stale_evidence",
    "binary_in_context", "noisy_bash", "thinking_heavy", "unused_tools", "heavy_baseline",
    "compaction", "cache_miss", "context_cost", "low_limit",
]  # fmt: skip
# These never notify as clues: they have alerts of their own, or describe no new event.
QUIET_CLUES = (
    "window_pressure",
    "compaction",
    "cache_miss",
    "unused_tools",
    "heavy_baseline",
    "stale_evidence",
    "context_cost",
    "low_limit",
)


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error, since ignoring it would look like a setting with no effect."""


class Levels(Section, frozen=True):
    notice: Percent = 70
    warning: Percent = 85
    critical: Percent = 95
    runway_requests: Annotated[int, Meta(ge=0, le=1000)] = 5

    def __post_init__(self) -> None:
        if not self.notice <= self.warning <= self.critical:
            raise ValueError("notice, warning and critical must be in rising order")


class Notifications(Section, frozen=True):
    warning: bool = True
    critical: bool = True
    compaction: bool = True
    unknown_limit: bool = True
    cache_expiry: bool = True
    habits: bool = True
    waiting: bool = True
    failed: bool = True
    finished: bool = True
    plan: bool = True
    muted_clues: tuple[ClueKind, ...] = ()
    clue_gap_minutes: Count = 30


class ClueThresholds(Section, frozen=True):
    oversized_tokens: Count = 20_000
    oversized_percent: Percent = 10
    repeated_reads: Count = 3
    duplicate_tokens: Count = 1_000
    stale_tokens: Count = 8_000
    stale_requests: Count = 40
    binary_tokens: Count = 5_000
    noisy_results: Count = 5
    noisy_tokens: Count = 5_000
    thinking_ratio: Count = 5
    unused_tokens: Count = 2_000
    baseline_tokens: Count = 10_000
    cache_miss_tokens: Count = 10_000
    cache_miss_usd: Dollars = 1.0
    costly_context_tokens: Count = 150_000
    low_room_tokens: Count = 100_000


class HabitThresholds(Section, frozen=True):
    green: Percent = 75
    yellow: Percent = 40
    alert: Percent = 50
    alert_edits: Count = 10


class Limits(Section, frozen=True):
    """The context at which a session compacts, by model id or by project folder."""

    models: dict[str, Limit] = {}
    projects: dict[str, Limit] = {}


class PriceOverride(Section, frozen=True):
    """Dollars per million tokens. A rate that is left out comes from the bundled table."""

    input: Dollars | None = None
    output: Dollars | None = None
    cache_read: Dollars | None = None
    cache_write_5m: Dollars | None = None
    cache_write_1h: Dollars | None = None
    fast: Annotated[float, Meta(ge=1, le=100)] | None = None  # what fast mode multiplies them by


class StatusLine(Section, frozen=True):
    segments: tuple[Segment, ...] = (
        "pie", "context", "runway", "habits", "cost", "cache", "skills", "branch", "folder",
    )  # fmt: skip
    bar: bool = True


class Hooks(Section, frozen=True):
    wake_tray: bool = True
    messages: bool = True
    handoff: bool = True


class Settings(Section, frozen=True):
    roots: tuple[str, ...] = ()
    theme: Literal["system", "light", "dark"] = "system"
    start_at_login: bool = False
    menu_bar_text: bool = False  # on macOS, the fill in figures beside the pie
    levels: Levels = Levels()
    notifications: Notifications = Notifications()
    clues: ClueThresholds = ClueThresholds()
    habits: HabitThresholds = HabitThresholds()
    limits: Limits = Limits()
    prices: dict[str, PriceOverride] = {}
    statusline: StatusLine = StatusLine()
    hooks: Hooks = Hooks()


def read_text() -> str:
    """The settings file as it stands, or nothing where there is none."""
    path = paths.settings_file()
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeError:
        raise BrimfulError(f"{path} is not UTF-8: save it again with that encoding") from None
    except OSError as error:
        raise BrimfulError(f"Cannot read {path}: {error.strerror}") from None


def parse(text: str) -> Settings:
    if not text:
        return Settings()
    import tomllib

    try:
        values = tomllib.loads(text)
        _check_named_entries(values)
        return msgspec.convert(values, Settings)
    except (ValueError, RecursionError) as error:
        raise BrimfulError(f"{paths.settings_file()}: {str(error).replace('`$.', '`')}") from None


def _check_named_entries(values: dict[str, Any]) -> None:
    """msgspec's own message leaves out which entry of a table is wrong."""
    limits = values.get("limits") if isinstance(values.get("limits"), dict) else {}
    tables = [(f"limits.{name}", table, Limit) for name, table in (limits or {}).items()]
    for key, table, kind in (*tables, ("prices", values.get("prices"), PriceOverride)):
        for name, entry in table.items() if isinstance(table, dict) else ():
            try:
                msgspec.convert(entry, kind)
            except ValueError as error:
                text, _, field = str(error).removesuffix("`").partition(" - at `$")
                raise ValueError(f"{text} - at `{key}.{name}{field}`") from None


def load() -> Settings:
    return parse(read_text())


def create() -> None:
    """Give the user a file to edit, where there is none."""
    if not paths.settings_file().exists():
        text = "# Brimful's settings. `brimful config` lists every key. Changes apply at once.\n"
        paths.write_atomically(paths.settings_file(), text.encode())


def save(changes: Mapping[tuple[str, ...], Any]) -> Settings:
    """Set keys, such as ("levels", "warning"), and keep the comments. None removes a key."""
    import tomlkit

    try:
        document = tomlkit.parse(read_text())
    except ValueError as error:
        raise BrimfulError(f"{paths.settings_file()}: {error}") from None
    for (*sections, key), value in changes.items():
        table: Any = document
        for section in sections:
            table = table.setdefault(section, {})
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value
    text = tomlkit.dumps(document)
    settings = parse(text)
    try:
        paths.write_atomically(paths.settings_file(), text.encode())
    except OSError as error:
        raise BrimfulError(f"Cannot write {paths.settings_file()}: {error.strerror}") from None
    return settings
