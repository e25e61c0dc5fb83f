"""The limits that the user sets in Brimful, which come before all that a client states."""

import math
from collections.abc import Iterator

from msgspec.structs import replace

from brimful.model.catalog import names_model
from brimful.model.figure import Basis, Figure
from brimful.model.limit import Belief, Beliefs, Origin
from brimful.paths import expand
from brimful.settings import Limits


def _matching(limits: Limits, folder: str | None, model: str | None) -> Iterator[tuple[int, str]]:
    """The most specific first."""
    inside = (folder or "").replace("\\", "/") + "/"
    for project in sorted(limits.projects, key=len, reverse=True):
        if inside.startswith(str(expand(project)).replace("\\", "/").rstrip("/") + "/"):
            yield limits.projects[project], "your setting for this project"
    for name in sorted(limits.models, key=len, reverse=True):
        if model and names_model(name, model):
            yield limits.models[name], "your setting for this model"


def overridden(beliefs: Beliefs, limits: Limits, folder: str | None, model: str | None) -> Beliefs:
    own = [
        Belief(Figure(tokens, Basis.INFERRED, source), Origin.BRIMFUL, since=math.inf)
        for tokens, source in _matching(limits, folder, model)
    ]
    if not own:
        return beliefs
    refusal = beliefs.refusal and replace(own[0], since=beliefs.refusal.since)
    return replace(beliefs, stated=(*own, *beliefs.stated), refusal=refusal, settled=math.inf)
