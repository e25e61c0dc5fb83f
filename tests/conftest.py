"""Every test gets a scratch home, config folder and Brimful folder, and none of the user's."""

import gc
import os
import sys
import tarfile
from pathlib import Path

import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"
if sys.platform == "win32":  # where the off-screen platform finds no fonts by itself
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))
SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    """The default root, which does not exist until something is written to it."""
    for name in list(os.environ):
        if name.startswith(
            ("CLAUDE", "CODEX", "ANTHROPIC", "XDG_", "DBUS_", "DISABLE_", "NO_COLOR")
        ):
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    for name in "HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA":
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    monkeypatch.setenv("BRIMFUL_HOME", str(tmp_path / "brimful"))
    return tmp_path / "claude"


@pytest.fixture(autouse=True)
def thawed_heap():
    """A command that ran in this process froze the heap, which misleads Hypothesis on 3.14."""
    yield
    gc.unfreeze()


@pytest.fixture
def session(root):
    """An empty session on the default model, whose limit is 367,000, from some weeks ago."""
    from brimful.demo.writer import Writer
    from tests.helpers import LONG_AGO

    return Writer(root, clock=LONG_AGO)


@pytest.fixture
def codex(tmp_path):
    """An empty Codex session in its default root, with a limit of 244,800, from some weeks ago."""
    from brimful.demo.codex_writer import CodexWriter
    from tests.helpers import LONG_AGO

    return CodexWriter(tmp_path / "codex", clock=LONG_AGO)


@pytest.fixture(params=["session", "codex"], ids=["claude", "codex"])
def any_session(request):
    """An empty session of each client in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def workspace():
    from brimful.services.workspace import Workspace

    with Workspace() as opened:
        yield opened


def unpacked(name, tmp_path_factory):
    archive = SHARED / "data" / f"{name}.tar.xz"
    if not archive.exists():
        pytest.skip(f"needs real transcripts, which are kept apart: ../shared/data/{archive.name}")
    folder = tmp_path_factory.mktemp(name)
    with tarfile.open(archive) as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)  # from Python 3.11.4
        tar.extractall(folder)
    return folder / name if (folder / name).exists() else folder


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    """A folder for each recording of the real client, with `config/` and `truth.json`."""
    return unpacked("recordings", tmp_path_factory)


@pytest.fixture(scope="session")
def codex_data(tmp_path_factory):
    """`codex-public` is a root of real sessions. `codex-recordings` has a folder for each."""
    return unpacked("codex", tmp_path_factory)


@pytest.fixture(scope="session")
def public(tmp_path_factory):
    """A root that holds real sessions from public repositories."""
    return unpacked("public", tmp_path_factory)
