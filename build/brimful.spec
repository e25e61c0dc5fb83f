# PyInstaller's recipe for the bundle: one folder that holds `brimful` and `brimful-tray`.
# package.py runs it, after drawing the icons into dist/work/icons.

import os
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_submodules

from brimful import __version__

HERE = Path(CONF["specpath"])
sys.path.insert(0, str(HERE))
import licences  # noqa: E402
import prune  # noqa: E402

ROOT = HERE.parent
ICONS = ROOT / "dist/work/icons"
LINUX, MACOS, WINDOWS = (sys.platform == name for name in ("linux", "darwin", "win32"))

found = Analysis(
    [str(HERE / "frozen/entry.py")],
    pathex=[str(ROOT / "app"), str(HERE / "frozen")],
    hiddenimports=collect_submodules("brimful", on_error="raise"),  # commands are imported by name
    datas=[(str(ROOT / "resources"), "brimful/resources")],
    excludes=prune.MODULES,
    # dpkg replaces files under running processes, which could no longer read an archive.
    noarchive=LINUX,
)
binaries, datas = prune.files(found.binaries, found.datas)

# entry.py imports the run-time hooks when it needs them.
hooks = [entry for entry in found.scripts if entry[0].startswith("pyi_rth_")]
scripts = [entry for entry in found.scripts if entry not in hooks]
modules = [*found.pure, *((name, source, "PYMODULE") for name, source, _ in hooks)]

notices = Path(CONF["workpath"]) / licences.NAME
licences.write(notices, [name for name, _, _ in (*modules, *binaries, *datas)])
datas.append((licences.NAME, str(notices), "DATA"))


def version_resource():
    """Gives the name that Task Manager and the list of start-up apps show."""
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, __version__.split(".")[:3]), 0)
    fields = dict.fromkeys(("FileDescription", "ProductName"), "Brimful")
    fields |= dict.fromkeys(("FileVersion", "ProductVersion"), __version__)
    table = info.StringTable("040904B0", [info.StringStruct(*field) for field in fields.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x409, 1200])])
    fixed = info.FixedFileInfo(numbers, numbers)
    return info.VSVersionInfo(fixed, [info.StringFileInfo([table]), language])


options = {}
if WINDOWS:
    options = {"icon": str(ICONS / "brimful.ico"), "version": version_resource()}
elif MACOS:
    options = {"codesign_identity": os.environ.get("MACOS_SIGNING_IDENTITY") or None}

archive = PYZ(modules)
utf8 = [("X utf8", None, "OPTION")]  # file names are UTF-8 whatever the locale
programs = [
    EXE(archive, scripts, utf8, name=name, console=console, exclude_binaries=True, **options)
    for name, console in (("brimful-tray", False), ("brimful", True))
]
folder = COLLECT(*programs, binaries, datas, name="brimful")

if MACOS:
    BUNDLE(
        folder,
        name="Brimful.app",
        icon=str(ICONS / "brimful.icns"),
        bundle_identifier="app.brimful.Brimful",
        version=__version__,
        info_plist={
            "CFBundleExecutable": "brimful-tray",
            "CFBundleVersion": __version__,
            "LSApplicationCategoryType": "public.app-category.developer-tools",
            "LSBackgroundOnly": False,  # the console program would turn it on, and hide the pie
            "LSMinimumSystemVersion": "14.4",  # what the bundled Qt needs
            "LSUIElement": True,  # no Dock icon
            "NSHighResolutionCapable": True,
            "NSPrincipalClass": "NSApplication",
        },
    )
