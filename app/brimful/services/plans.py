"""Keeps the readings of a plan's usage, wherever they were heard."""

from pathlib import Path

from brimful.analysis.meter.plan import with_reading
from brimful.model.plan import PlanReading
from brimful.store import feed


def note_reading(root: Path, reading: PlanReading) -> None:
    """Each root has readings of its own, since each may be signed in to another account."""
    known = feed.read_plan(root)
    if (allowances := with_reading(known, reading)) != known:
        feed.write_plan(root, allowances)
