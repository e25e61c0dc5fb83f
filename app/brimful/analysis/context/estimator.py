"""Sizes content that the API has not counted: text by its characters, images by their pixels."""

import math
from contextlib import suppress
from functools import lru_cache
from operator import add, mul

from brimful.analysis.context.characters import count
from brimful.model.catalog import Model
from brimful.model.part import Part

# Tokens for each: on current Claude models, on those up to 4.6, and on OpenAI's.
# tests/benchmarks/estimator.py fits them.
WEIGHTS = {
    "lower-case letter": (0.144, 0.161, 0.081),
    "upper-case letter": (0.732, 0.330, 0.183),
    "line break or tab": (0.600, 0.640, 0.403),
    "punctuation mark": (0.657, 0.188, 0.200),
    "word": (0.746, 0.167, 0.669),
    "word with no space before it": (0.434, 0.572, 0.000),
    "camel hump": (1.057, 1.001, 0.529),
    "third consonant in a row": (0.466, 0.252, 0.000),
    "lower-case letter after six others": (0.187, 0.064, 0.000),
    "number": (1.248, 1.616, 1.481),
    "number with a space before it": (1.878, 0.000, 0.849),
    "digit after three others": (0.471, 1.296, 0.422),
    "run of punctuation": (0.169, 0.502, 0.445),
    "run of spaces": (1.006, 1.244, 1.009),
    "CJK character or emoji": (1.365, 1.365, 1.365),
    "text": (7.373, 21.264, 12.305),
    "tool call": (36.098, 24.475, 16.597),
    "argument": (13.016, 11.933, 0.008),
}
_BY_TOKENIZER = tuple(zip(*WEIGHTS.values(), strict=True))
_TYPICAL_SCHEMA = 771
_PATCH = 28
_IMAGE_FORMATS = (b"\x89PNG", b"\xff\xd8", b"GIF8", b"RIFF")  # all that the API takes
_PNG = "iVBORw0KGgo"
_PDF_PAGE = 3_800  # about 2,250 tokens of text and one image
_CHUNK = 1 << 14
_NOTHING = count(b"")


def _counts(text: str) -> tuple[int, ...]:
    if not text:  # as most thinking is
        return _NOTHING
    data = text.encode(errors="replace")
    counts = count(data[:_CHUNK])
    for start in range(_CHUNK, len(data), _CHUNK):
        counts = tuple(map(add, counts, count(data[start : start + _CHUNK])))
    return counts


_listed_counts = lru_cache(maxsize=512)(_counts)  # every session lists the same skills and agents


def features(part: Part) -> tuple[int, ...]:
    """How many a part has of each thing in WEIGHTS."""
    counts = _listed_counts(part.text) if part.listed else _counts(part.text)
    if part.call:
        return *counts, 0, 1, len(part.call.arguments)
    return *counts, not part.listed, 0, 0  # the lines of a listing share one message's wrapping


def image_bytes(base64: str) -> bytes:
    import binascii

    try:
        return binascii.a2b_base64(base64)
    except ValueError:
        return b""


def pixel_tokens(width: int, height: int, old_tokenizer: bool) -> int:
    """The API shrinks an image to fit a longest edge and a token cap, then counts 28 px patches."""
    edge, cap = (1568, 1568) if old_tokenizer else (2576, 4784)
    long, short = max(width, height), min(width, height)
    for side in range(min(long, edge), 0, -1):
        tokens = math.ceil(side / _PATCH) * math.ceil(round(side * short / long) / _PATCH)
        if tokens <= cap:
            return tokens
    return 0


def _image_tokens(base64: str, old_tokenizer: bool) -> int:
    import io
    import re

    import imagesize

    data = image_bytes(base64[:64] if base64.startswith(_PNG) else base64)  # its size comes first
    if data.startswith(b"%PDF"):
        return _PDF_PAGE * max(1, len(re.findall(rb"/Type ?/Page\b", data)))
    # A broken image has no size of its own. Its step's total still counts once the API reports it.
    with suppress(Exception):  # imagesize raises whatever its parsing happens to
        if data.startswith(_IMAGE_FORMATS) and min(size := imagesize.get(io.BytesIO(data))) >= 1:
            return pixel_tokens(size[0], size[1], old_tokenizer)
    return 0


def tokenizer(model: Model | None) -> int:
    """Which of each feature's weights applies."""
    return 0 if model is None else 2 if model.openai_tokenizer else int(model.old_tokenizer)


def estimate(part: Part, model: Model | None) -> float:
    if not part.sent:
        return 0
    if part.hidden_tokens is not None:
        return part.hidden_tokens
    if part.image is not None:
        return _image_tokens(part.image, old_tokenizer=tokenizer(model) > 0)
    if part.loads:
        return _TYPICAL_SCHEMA
    weights = _BY_TOKENIZER[tokenizer(model)]
    return sum(map(mul, features(part), weights))  # type: ignore[no-any-return]
