"""Gives a query any number of texts as one parameter."""

from collections.abc import Iterable

import msgspec

# SQLite's JSON functions end a string at its first NUL, so that character travels escaped.
AMONG = "IN (SELECT replace(replace(value, '%00', char(0)), '%25', '%') FROM json_each(?))"


def among(texts: Iterable[str]) -> str:
    """The parameter of `AMONG`."""
    escaped = [text.replace("%", "%25").replace("\0", "%00") for text in texts]
    return msgspec.json.encode(escaped).decode()
