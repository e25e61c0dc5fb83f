"""Sizes content that the API has not counted: text by its characters, images by their pixels."""

import math
from contextlib import suppress
from operator import mul

from brimful.analysis.models import Model
from brimful.claude.content import Part

# Tokens per: lower-case, upper-case, digit, line-break and punctuation byte; run of letters,
# digits, punctuation and 2+ spaces; camel hump; wide (CJK, emoji) character; and whole text.
OLD_WEIGHTS = (0.105, 0.219, 0.012, 0.453, 0.135, 0.638, 1.517, 0.981, 0.953, 1.064, 1.38, 11.5)
NEW_WEIGHTS = (0.230, 0.787, 0.245, 0.306, 0.528, 0.541, 1.011, 0.596, 2.019, 0.994, 1.38, 4.8)
_TYPICAL_SCHEMA = 771
_PATCH = 28
_IMAGE_FORMATS = (b"\x89PNG", b"\xff\xd8", b"GIF8", b"RIFF")  # all that the API takes
_PDF_PAGE = 3_800  # about 2,250 tokens of text and one image
CHUNK = 1 << 14
_LOWER, _UPPER, _DIGIT, _BREAK, _PUNCTUATION, _LETTER, _SPACE, _WIDE = (1 << n for n in range(8))


def _classify(byte: int) -> int:
    if byte > 0xE2:
        return _WIDE
    if 0xC0 <= byte < 0xE2 or 97 <= byte <= 122:  # other alphabets count as lower case
        return _LOWER | _LETTER
    if 0x80 <= byte < 0xC0:
        return 0
    if 65 <= byte <= 90:
        return _UPPER | _LETTER
    if 48 <= byte <= 57:
        return _DIGIT
    return _SPACE if byte == 32 else _BREAK if byte < 32 else _PUNCTUATION


_CLASSES = bytes(map(_classify, range(256)))
_ONES = int.from_bytes(b"\1" * CHUNK)
_lower, _upper, _digit, _break, _punctuation, _letter, _space, _wide = (
    _ONES << n for n in range(8)
)


def features(data: bytes) -> tuple[int, ...]:
    """The counts that the weights apply to, for up to 16 KiB of UTF-8.

    Each byte becomes its class bits in one big integer, so that a shift compares every byte with
    the one before it at C speed.
    """
    now = int.from_bytes(data.translate(_CLASSES), "little")
    before = now << 8
    repeats = now & before
    starts = now ^ repeats
    spaces = repeats & _space
    return (
        (now & _lower).bit_count(),
        (now & _upper).bit_count(),
        (now & _digit).bit_count(),
        (now & _break).bit_count(),
        (now & _punctuation).bit_count(),
        (starts & _letter).bit_count(),
        (starts & _digit).bit_count(),
        (starts & _punctuation).bit_count(),
        (spaces & (starts << 8)).bit_count(),
        (now & _upper & (before << 1)).bit_count(),
        (now & _wide).bit_count(),
    )


def text_tokens(text: str, old_tokenizer: bool) -> float:
    weights = OLD_WEIGHTS if old_tokenizer else NEW_WEIGHTS
    data, total = text.encode(errors="replace"), 0.0
    for start in range(0, len(data), CHUNK):
        total += sum(map(mul, features(data[start : start + CHUNK]), weights))
    return total + weights[-1]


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

    data = image_bytes(base64)
    if data.startswith(b"%PDF"):
        return _PDF_PAGE * max(1, len(re.findall(rb"/Type ?/Page\b", data)))
    # A broken image has no size of its own. Its step's total still counts once the API reports it.
    with suppress(Exception):  # imagesize raises whatever its parsing happens to
        if data.startswith(_IMAGE_FORMATS) and min(size := imagesize.get(io.BytesIO(data))) >= 1:
            return pixel_tokens(size[0], size[1], old_tokenizer)
    return 0


def estimate(part: Part, model: Model | None) -> float:
    old = model is not None and model.old_tokenizer
    if not part.sent:
        return 0
    if part.image is not None:
        return _image_tokens(part.image, old)
    if part.loads:
        return _TYPICAL_SCHEMA
    tokens = text_tokens(part.text, old)
    # The constant stands for the wrapping of a message, which the lines of a listing share.
    return tokens - (OLD_WEIGHTS if old else NEW_WEIGHTS)[-1] + 1 if part.listed else tokens
