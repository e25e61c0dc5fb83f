import time

import pytest

from brimful.redact import HEAD, MARK, plain, preview, redact
from tests.secrets import SECRETS


@pytest.mark.parametrize(("text", "secret"), SECRETS)
def test_a_secret_is_hidden_wherever_it_stands(text, secret):
    for wrapped in text, f"run({text})", f"first\n{text}\nlast", f'{{"out": "a\\n{text}"}}':
        assert secret not in redact(wrapped)
    assert redact(f"before {text}").startswith("before ")


@pytest.mark.parametrize(("text", "secret"), SECRETS)
def test_no_cut_of_a_preview_shows_part_of_a_secret(text, secret):
    for padding in range(0, HEAD + 10, 3):
        for filler in (
            "x ",
            "  ",
            "\n",
        ):  # spaces collapse, which brings the end of the head into view
            line = (filler * HEAD)[:padding] + filler[-1] + text + " and more" * 60
            assert secret[-16:-8] not in preview(line, 1000)
            assert secret[-8:] not in preview(line, 1000)


@pytest.mark.parametrize(
    "text",
    [
        "input_tokens: 154883",
        "token = next(tokens)",
        "if password == other:",
        "/work/sk-learn-experiments",
        "task-management-system-for-everyone",
        "https://example.com:8080/a@b",
        "Basic authentication-is-described here",
        "/home/dev/.ssh/config",
    ],
)
def test_look_alikes_are_kept(text):
    assert redact(text) == text


def test_an_escape_cannot_hide_a_secret():
    assert redact("ghp_\x1b[31m" + "a1" * 18) == MARK


def test_terminal_escapes_and_controls_go():
    assert plain("a\x1b[2Jb\x1b]0;title\x07c\x00\r\u202ed\n\te") == "abcd\n\te"


@pytest.mark.parametrize(
    "unit",
    ["a", "-----BEGIN ", "://a:", "eyJ", "SECRET_", "token=", 'token="', "sk-", "\x1b]", "Bearer "],
)
def test_redaction_does_not_blow_up_on_repeats(unit):
    """Quadratic work on this much text would take minutes: the bound is no benchmark."""
    start = time.process_time()
    redact(unit * (400_000 // len(unit)))
    assert time.process_time() - start < 10
