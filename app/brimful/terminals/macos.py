"""macOS: the tab in Terminal or iTerm2, VS Code's window, or else just the application."""

import re
from pathlib import Path

from brimful.terminals import vscode
from brimful.terminals.base import Unreachable, run
from brimful.terminals.origin import Origin

# The scripts never change. The tty reaches them as an argument.
_TERMINAL = """on run argv
  if application id "com.apple.Terminal" is not running then return "absent"
  tell application id "com.apple.Terminal"
    repeat with aWindow in windows
      repeat with aTab in tabs of aWindow
        if tty of aTab is (item 1 of argv) then
          set miniaturized of aWindow to false
          set selected of aTab to true
          set index of aWindow to 1
          activate
          return "found"
        end if
      end repeat
    end repeat
  end tell
  return "absent"
end run"""
_ITERM = """on run argv
  if application id "com.googlecode.iterm2" is not running then return "absent"
  tell application id "com.googlecode.iterm2"
    repeat with aWindow in windows
      repeat with aTab in tabs of aWindow
        repeat with aSession in sessions of aTab
          if tty of aSession is (item 1 of argv) then
            select aSession
            select aTab
            select aWindow
            activate
            return "found"
          end if
        end repeat
      end repeat
    end repeat
  end tell
  return "absent"
end run"""
_SCRIPTS = {"com.apple.Terminal": _TERMINAL, "com.googlecode.iterm2": _ITERM}
_BUNDLES = {"Apple_Terminal": "com.apple.Terminal", "iTerm.app": "com.googlecode.iterm2"}
_CONSENT = 60.0  # seconds: the first time, macOS asks the user whether to allow it


def _bundle(origin: Origin) -> str | None:
    """The id of the application that the origin descends from."""
    variables = origin.variables
    return variables.get("__CFBundleIdentifier") or _BUNDLES.get(variables.get("TERM_PROGRAM", ""))


def _select_tab(script: str, tty: str) -> bool:
    try:
        return run(["/usr/bin/osascript", "-e", script, tty], timeout=_CONSENT).strip() == "found"
    except Unreachable as error:
        if "-1743" not in str(error):
            raise
        raise Unreachable(
            "Brimful may not control its terminal. Allow that in System Settings, under "
            "Privacy & Security, Automation"
        ) from error


class MacOS:
    name = "macOS"

    def owners(self) -> set[int]:
        return set()  # an application's parent is launchd, so no lineage runs through two of them

    def bring(self, origin: Origin) -> bool:
        if not (bundle := _bundle(origin)):
            raise Unreachable("no application on this Mac shows it")
        if (script := _SCRIPTS.get(bundle)) and origin.ttys:
            if not _select_tab(script, origin.ttys[-1]):
                raise Unreachable("no tab of its terminal shows it")
            return True
        # Asked to open a folder that it has open, VS Code raises that window.
        folder = Path((vscode.holds(origin) and vscode.folder(origin)) or "")
        opened = [str(folder)] if folder.is_absolute() and folder.is_dir() else []
        run(["/usr/bin/open", "-b", bundle, *opened])
        return origin.shown

    def is_in_front(self, origin: Origin) -> bool | None:
        # No script is run here: it could make macOS ask for consent out of the blue.
        bundle = _bundle(origin)
        front = run(["/usr/bin/lsappinfo", "front"]).strip()
        if not (bundle and re.fullmatch(r"ASN:[0-9a-fx-]+:?", front)):
            return None
        told = run(["/usr/bin/lsappinfo", "info", "-only", "bundleid", front])
        if not (found := re.search(r'="([\w.-]+)"', told)):
            return None
        if found[1] != bundle:  # under tmux, the bundle is only that of the server's first client
            return None if origin.relayed and not origin.shown else False
        return origin.shown or None
