import re

from hypothesis import given, settings
from hypothesis import strategies as st

from brimful.analysis.context.characters import count

LOWER, LETTER, CONSONANT = rb"[a-z\xc0-\xe1]", rb"[A-Za-z\xc0-\xe1]", rb"[b-df-hj-np-tv-xz]"
PUNCTUATION = rb"[!-/:-@\[-`{-\x7f\xe2]"
PATTERNS = (
    *(LOWER, rb"[A-Z]", rb"[\0-\x1f]", PUNCTUATION, LETTER + b"+"),
    b"(?<! )(?<!%s)%s" % (LETTER, LETTER),
    LOWER + b"[A-Z]",
    *(b"(?=%s{3})" % CONSONANT, b"(?=%s{7})" % LOWER),
    *(rb"\d+", rb" \d", rb"(?=\d{4})", PUNCTUATION + b"+", b"  +", rb"[\xe3-\xff]"),
)
runs = st.tuples(
    st.sampled_from(b"abZ7 \n.\x80\xc3\xe2\xe4") | st.integers(0, 255), st.integers(1, 8)
)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(runs, max_size=20))
def test_the_counts_are_those_that_patterns_find(runs):
    data = b"".join(bytes([byte]) * length for byte, length in runs)
    assert count(data) == tuple(len(re.findall(pattern, data)) for pattern in PATTERNS)
