"""A change of set-up, with what it would have saved across past sessions."""

from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct

from brimful import formats
from brimful.model.figure import Basis

SavingKind = Literal[
    "compact_window", "plugin", "mcp_server", "skill", "agent", "tool", "tool_search", "memory",
    "cache_lifetime", "output_cap",
]  # fmt: skip
LOSES_DETAIL = "Each compaction loses detail, and the replay cannot put a price on that."


class SavingState(StrEnum):
    PROPOSED = "proposed"
    APPLIED = "applied"  # and later sessions have not shown its effect yet
    CONFIRMED = "confirmed"
    REFUTED = "refuted"


class SettingEdit(Struct, frozen=True):
    """One value in one of a client's settings files."""

    path: str
    keys: tuple[str, ...]
    value: Any
    adds: bool = False  # the value joins a list, in place of being set


class Switch(Struct, frozen=True):
    """How a change is made. One without edits is for the user to make, and `how` tells them."""

    how: str
    edits: tuple[SettingEdit, ...] = ()
    when: str = ""  # when it takes effect


class CurvePoint(Struct, frozen=True):
    limit: int
    usd: float
    compactions: int
    compactions_per_day: float  # on the days on which the model was used
    thrashes: bool  # it leaves a cycle too little room


class Curve(Struct, frozen=True):
    """What a model's sessions would cost at each limit, lowest limit first."""

    model: str
    label: str
    points: tuple[CurvePoint, ...]
    today: CurvePoint
    recommended: CurvePoint
    source: str  # of today's limit


class Effect(Struct, frozen=True, kw_only=True):
    """What the sessions since a change have shown."""

    state: SavingState
    detail: str
    sessions: int = 0
    usd: float | None = None
    share: float | None = None  # of what those sessions would have cost without the change
    tokens_per_request: int | None = None


class Check(Struct, frozen=True, kw_only=True):
    """What later sessions must show if a change has worked."""

    root: str = ""
    projects: tuple[str, ...] = ()  # those in which it should show
    items: tuple[tuple[str, str], ...] = ()  # the kind and name of all that must have gone
    model: str = ""
    before: int = 0  # a limit in tokens, a cache lifetime in seconds, or a cap in characters
    after: int = 0


class Saving(Struct, frozen=True, kw_only=True):
    """Once it is applied, its figures stay as predicted, and `effect` has the real ones."""

    id: str
    kind: SavingKind
    name: str
    title: str
    usd: float  # on top of the other savings, so that they add up
    usd_alone: float  # if it is the only one applied
    share: float  # of the cost of the range
    tokens_per_request: int | None = None
    basis: Basis = Basis.ESTIMATED
    state: SavingState = SavingState.PROPOSED
    upper_bound: bool = False  # the most that it can save. Totals leave it out.
    detail: str = ""
    source: str = ""  # where the thing is set up
    sessions: int = 0
    switch: Switch = Switch("")
    curve: Curve | None = None
    applied: float | None = None  # when
    effect: Effect | None = None
    check: Check = Check()

    @property
    def can_apply(self) -> bool:
        return self.state is SavingState.PROPOSED and bool(self.switch.edits)


class ProjectStart(Struct, frozen=True):
    """What a project's sessions hold before the first prompt is answered."""

    project: str
    name: str
    sessions: int
    tokens: int  # of its median session
    parts: tuple[tuple[str, int], ...]  # of that session, largest first, if its transcript is there


class Savings(Struct, frozen=True, kw_only=True):
    savings: tuple[Saving, ...] = ()  # largest first
    curves: tuple[Curve, ...] = ()
    starts: tuple[ProjectStart, ...] = ()
    recorded_usd: float = 0.0  # the cost of the range
    baseline_usd: float = 0.0  # the same sessions under today's set-up
    sessions: int = 0
    sessions_read: int = 0  # those whose transcripts still exist
    own_compactions: int = 0  # from which the price of a compaction was taken

    @property
    def counted(self) -> list[Saving]:
        """The proposals that make up the total."""
        return [s for s in self.savings if s.state is SavingState.PROPOSED and not s.upper_bound]

    @property
    def usd(self) -> float:
        return sum(each.usd for each in self.counted)

    @property
    def share(self) -> float:
        return min(1.0, sum(each.share for each in self.counted))

    def headline(self, period: str) -> str | None:
        """Such as "3 savings, about 24% of last month". None where there is no proposal."""
        if not self.counted:
            return None
        size = f"about {self.share:.0%}" if self.share >= 0.01 else "under 1%"
        return f"{formats.count(len(self.counted), 'saving')}, {size} of {period}"


def share_text(share: float | None) -> str:
    return formats.UNKNOWN if share is None else f"{share:.{1 if abs(share) < 0.1 else 0}%}"


def worth(saving: Saving) -> str:
    """Such as "$31.20, 12% of usage"."""
    lead = "up to " if saving.upper_bound else ""
    return f"{lead}{formats.dollars(saving.usd)}, {share_text(saving.share)} of usage"


def explanation(saving: Saving) -> str:
    if saving.effect:
        return _verdict(saving, saving.effect)
    if abs(saving.usd_alone - saving.usd) > max(0.005, 0.05 * saving.usd):
        alone = f"Without the other savings, it saves {formats.dollars(saving.usd_alone)}."
        return f"{saving.detail} {alone}"
    return saving.detail


def _verdict(saving: Saving, effect: Effect) -> str:
    """An applied saving's real effect, beside its prediction."""
    text = f"Applied on {formats.moment(saving.applied, '%Y-%m-%d')}. {effect.detail}"
    if effect.usd is None:
        return text
    way = "saved" if effect.usd >= 0 else "cost a further"
    return (
        f"{text} It has {way} {formats.dollars(abs(effect.usd))} in "
        f"{formats.count(effect.sessions, 'session')}: {share_text(abs(effect.share or 0))} of "
        f"their usage, against a predicted saving of {share_text(saving.share)} of all usage."
    )


def grounds(found: Savings) -> str:
    """What the figures rest on."""
    text = f"{formats.count(found.sessions, 'session')} cost {formats.dollars(found.recorded_usd)}"
    text += " at API list prices"
    if abs(found.baseline_usd - found.recorded_usd) > 0.01 * found.recorded_usd:
        text += f", and would cost {formats.dollars(found.baseline_usd)} with today's limits"
    text += ". Each saving is counted on top of the others, so they add up."
    if gone := found.sessions - found.sessions_read:
        text += f" What {formats.count(gone, 'session')} with no transcript used is not known."
    return text
