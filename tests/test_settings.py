from typing import get_args

import pytest

from brimful import formats, paths, settings
from brimful.analysis.clues import RULES
from brimful.errors import BrimfulError
from tests.helpers import write_settings

TEXT = '# mine\n[levels]\nwarning = 80 # early\n\n[prices."glm-5"]\ninput = 1\n'


@pytest.mark.parametrize(
    "saved", [TEXT, "\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), "\n\n" + TEXT.strip()]
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    write_settings(saved)
    loaded = settings.load()
    assert (loaded.levels.warning, loaded.prices["glm-5"].input) == (80, 1)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[levels]\nwarning = 180", "levels.warning"),
        ('[levels]\nwarning = "high"', "levels.warning"),
        ("[levels]\nwarnign = 80", "warnign"),
        ("[levels]\nwarning = 60", "rising order"),
        ("theme = dark", "line 1"),
        ('[limits.models]\n"glm-5" = 5', "limits.models.glm-5"),
        ('[prices."glm-5"]\ninput = nan', "prices.glm-5.input"),
    ],
)
def test_a_bad_value_is_named(text, named):
    write_settings(text)
    with pytest.raises(BrimfulError, match=named):
        settings.load()


def test_another_encoding_is_named():
    paths.write_atomically(paths.settings_file(), TEXT.encode("utf-16"))
    with pytest.raises(BrimfulError, match="UTF-8"):
        settings.load()


def test_saving_keeps_comments_and_refuses_a_bad_value():
    write_settings(TEXT)
    settings.save({("levels", "critical"): 90, ("prices", "glm-5"): None})
    with pytest.raises(BrimfulError, match=r"levels\.notice"):
        settings.save({("levels", "notice"): 0})
    assert "# mine" in settings.read_text() and "# early" in settings.read_text()
    assert settings.load() == settings.Settings(levels=settings.Levels(70, 80, 90))


def test_every_kind_of_clue_can_be_muted():
    assert set(get_args(settings.ClueKind)) == set(RULES)


@pytest.mark.parametrize(
    ("count", "text"),
    [(611, "611"), (9_940, "9.9k"), (312_400, "312k"), (999_700, "1.0m"), (None, "—")],
)
def test_how_tokens_read(count, text):
    assert formats.tokens(count) == text
