from hypothesis import given, settings
from hypothesis import strategies as st

from brimful.clients.sifting import holds, holds_quickly, may_hold

words = st.text("az_-1", min_size=1, max_size=4).map(str.encode)
texts = st.lists(st.sampled_from(b"aAzZ_-1\x7f\r\x11\xe1"), max_size=30).map(bytes)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(texts, words, texts, st.booleans())
def test_the_quick_test_gives_the_same_answer(before, word, after, planted):
    data = before + word.upper() * planted + after
    assert holds_quickly(data, word) == holds(data, word)


def test_a_word_is_found_wherever_it_lies_in_a_file(tmp_path):
    path = tmp_path / "a.jsonl"
    for offset in 0, 2**18 - 6, 2**18 - 3, 2**18, 2**19 - 1:
        path.write_bytes(b" " * offset + b"ParCel")
        assert may_hold(str(path), b"parcel", holds_quickly)
        assert not may_hold(str(path), b"parcels", holds_quickly)
