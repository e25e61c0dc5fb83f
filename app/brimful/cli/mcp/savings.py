"""The answer of the tool that lists savings. No tool applies one: that is for the user."""

from brimful import formats
from brimful.cli.mcp.answers import MOST, USUAL, Answer
from brimful.model.saving import Saving, Savings, explanation
from brimful.services.session.serialize import Json


def _row(saving: Saving) -> Json:
    fields = "id", "kind", "title", "usd", "share", "tokens_per_request", "state", "upper_bound"
    return {name: getattr(saving, name) for name in fields} | {"detail": explanation(saving)}


def listing(found: Savings, limit: int | None) -> Answer:
    headline = found.headline("usage")
    summary = f"{headline}: {formats.dollars(found.usd)}." if headline else "No sure saving."
    summary += " The user can apply one on Brimful's Savings page, or with `brimful savings`."
    rows = [_row(saving) for saving in found.savings[: limit or 10]]
    data: Json = {"usd": found.usd, "share": found.share, "savings": rows}
    if left := len(found.savings) - len(rows):
        data["omitted"] = {"savings": left}
    return Answer(summary, data, USUAL if limit is None else MOST)
