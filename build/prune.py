"""Says what the bundle leaves out of all that PyInstaller finds."""

import re
import sys
from pathlib import Path

Entry = tuple[str, str, str]  # where in the bundle, where from, and what kind

MODULES = """PySide6.QtNetwork PySide6.QtTest _pytest _tkinter _wmi curses hypothesis mypy
    numpy.f2py numpy.testing pkg_resources pydantic.mypy pyqtgraph.examples pyqtgraph.opengl
    pytest readline setuptools tkinter""".split()

_QT_LIBRARIES = """Core DBus Gui OpenGL OpenGLWidgets Svg SvgWidgets WaylandClient Widgets
    XcbQpa""".split()
_QT_PLUGINS = re.compile(
    r"""iconengines/ | styles/ | imageformats/.*q(gif|ico|jpeg|svg|webp)\.
    | platformthemes/.*portal
    | platforms/.*q(cocoa|offscreen|wayland|windows|xcb)\.
    | platforminputcontexts/.*(compose|ibus)
    | wayland-decoration-client/ | wayland-shell-integration/.*xdg-shell
    | wayland-graphics-integration-client/.*wayland-egl  # without it, windows get no title bar
    """,
    re.VERBOSE,
)
# On Linux the bundle carries Python's own libraries, and the X11 helpers that many desktops lack.
# The rest must match the machine's drivers and fonts, so they come from it.
PYTHON_LIBRARIES = re.compile(r"lib(python|sqlite3|ssl\.|crypto\.|ffi|bz2|lzma|mpdec|zstd|expat)")
_X11_HELPERS = re.compile(r"libxcb-(cursor|icccm|image|keys|render-u|util)")
_PYTHONS_FOLDER = Path(sys.base_prefix, "lib").resolve()


def _is_wanted(entry: Entry) -> bool:
    name, source = (part.replace("\\", "/") for part in entry[:2])
    if plugin := re.match(r"PySide6/(?:Qt/)?plugins/(.*)", name):
        return bool(_QT_PLUGINS.match(plugin[1]))
    if library := re.search(r"(?:^|/)(?:lib)?Qt6?([A-Z]\w+)(?:\.so|\.dll|\.framework|$)", name):
        return library[1] in _QT_LIBRARIES
    if re.match(r"PySide6/((Qt/)?translations/|opengl32sw)|pyqtgraph/icons/peegee/", name):
        return False
    is_shared = re.match(r"(/usr)?/lib", source) or Path(source).resolve().parent == _PYTHONS_FOLDER
    if sys.platform == "linux" and entry[2] == "BINARY" and is_shared:
        return "/" in name or bool(PYTHON_LIBRARIES.match(name) or _X11_HELPERS.match(name))
    return True


def _pythons_own(name: str, source: str, kind: str) -> Entry:
    """Where the system and Python both have a library, PyInstaller may find the older one first."""
    own = _PYTHONS_FOLDER / name
    return name, str(own) if PYTHON_LIBRARIES.match(name) and own.exists() else source, kind


def files(*tables: list[Entry]) -> list[list[Entry]]:
    """Each table, without what Brimful never loads, and without links to that."""
    dropped = {Path(entry[0]) for table in tables for entry in table if not _is_wanted(entry)}

    def stays(name: str, source: str, kind: str) -> bool:
        return Path(name) not in dropped and (kind != "SYMLINK" or Path(source) not in dropped)

    return [[_pythons_own(*entry) for entry in table if stays(*entry)] for table in tables]
