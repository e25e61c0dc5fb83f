"""Decodes JSON that another program wrote, which may be damaged or of an unexpected type."""

import re
from typing import Any

import msgspec
from msgspec import Raw

DECODE_ERRORS = (ValueError, RecursionError)
_SURROGATE = rb"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f].."


def repair(data: bytes) -> bytes:
    """Replace lone surrogates and invalid UTF-8, which msgspec rejects; drop a byte-order mark."""
    data = re.sub(_SURROGATE, lambda match: match[1] or rb"\ufffd", data)
    return data.decode("utf-8-sig", "replace").encode()


def typed(data: Raw | bytes, kind: Any = Any) -> Any:
    """Decode a raw value, or give None where it is absent or of another type."""
    if not data:
        return None
    try:
        return msgspec.json.decode(data, type=kind)
    except msgspec.ValidationError:
        return None
    except DECODE_ERRORS:
        repaired = repair(bytes(data))
        return None if repaired == bytes(data) else typed(repaired, kind)
