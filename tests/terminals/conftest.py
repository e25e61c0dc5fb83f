import pytest

from tests.terminals.stage import Stage


@pytest.fixture(autouse=True)
def no_real_terminal(monkeypatch, tmp_path):
    """Keeps the tests away from the desktop and the tmux server of whoever runs them."""
    from brimful.terminals.origin import VARIABLES

    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TMUX_TMPDIR", str(tmp_path))
    monkeypatch.setenv("SHELL", "/bin/sh")


@pytest.fixture
def stage(root, environment):
    """Each module says what `environment` is."""
    made = Stage(root, environment)
    yield made
    made.clear()
