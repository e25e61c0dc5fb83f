"""Counts the kinds of character in a text, and their runs, with no loop in Python.

Each kind becomes one big integer with a bit for each byte of the text. A shift to the right then
compares every byte with the one before it.
"""

from binascii import a2b_hex

# The three bits of a kind's number are found for the whole text, and the kinds follow from those.
_OTHER, _SPACE, _BREAK, _PUNCTUATION, _DIGIT, _UPPER, _VOWEL, _CONSONANT = range(8)
_WIDE = bytes(range(0xE3, 0x100))  # the first byte of a CJK character or an emoji


def _kind(byte: int) -> int:
    if 97 <= byte <= 122:
        return _VOWEL if chr(byte) in "aeiouy" else _CONSONANT
    if 0xC0 <= byte < 0xE2:  # other alphabets count as lower case
        return _VOWEL
    if byte >= 0x80 and byte != 0xE2:
        return _OTHER
    if 65 <= byte <= 90:
        return _UPPER
    if 48 <= byte <= 57:
        return _DIGIT
    return _SPACE if byte == 32 else _BREAK if byte < 32 else _PUNCTUATION


# From a byte to its kind as a digit, and from a pair of kinds to one bit of each as a digit.
_KINDS = bytes(48 + _kind(byte) for byte in range(256))
_ONES, _TWOS, _FOURS = (
    bytes(48 + (pair >> 4 + bit & 1) * 2 + (pair >> bit & 1) for pair in range(256))
    for bit in range(3)
)


def count(data: bytes) -> tuple[int, ...]:
    """How many the text has of each thing in the estimator's WEIGHTS, up to its wide characters."""
    pairs = a2b_hex(data.translate(_KINDS) + (b"0" if len(data) & 1 else b"00"))
    ones = int(pairs.translate(_ONES), 4)
    twos = int(pairs.translate(_TWOS), 4)
    fours = int(pairs.translate(_FOURS), 4)
    lower = fours & twos
    consonant = lower & ones
    upper = (fours ^ lower) & ones
    digit = fours ^ lower ^ upper
    punctuation = (twos ^ lower) & ones
    space = ones ^ consonant ^ upper ^ punctuation
    letter = lower | upper

    after_space = space >> 1
    second_lower, second_digit = lower & lower >> 1, digit & digit >> 1
    fourth_lower, second_space = second_lower & second_lower >> 2, space & after_space
    words = (letter ^ letter >> 1).bit_count() // 2  # a run starts and ends, as padding follows it
    return (
        lower.bit_count(),
        upper.bit_count(),
        (twos ^ lower ^ punctuation).bit_count(),
        punctuation.bit_count(),
        words,
        words - (letter & after_space).bit_count(),
        (upper & lower >> 1).bit_count(),
        (consonant & consonant >> 1 & consonant >> 2).bit_count(),
        (fourth_lower & fourth_lower >> 3).bit_count(),
        (digit ^ second_digit).bit_count(),
        (digit & after_space).bit_count(),
        (second_digit & second_digit >> 2).bit_count(),
        (punctuation ^ punctuation >> 1).bit_count() // 2,
        (second_space ^ second_space >> 1).bit_count() // 2,
        0 if data.isascii() else len(data) - len(data.translate(None, _WIDE)),
    )
