"""The exact commands and calls for terminals that the tests cannot run."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from brimful import terminals
from brimful.terminals import Origin, Reached, Unreachable, base, origin, screens, win32
from brimful.terminals.origin import Ancestor

TTY = "/dev/ttys004"


def started_by(*names, tty=TTY, variables=None, **fields):
    """A client with pid 100, whose ancestors have pids from 101."""
    parents = (Ancestor(pid=pid, name=name) for pid, name in enumerate(names, 101))
    lineage = (Ancestor(pid=100, name="claude", tty=tty), *parents)
    return Origin(lineage=lineage, variables=origin.named(variables or {}), **fields)


@pytest.fixture
def programs(monkeypatch):
    """Records each command. It answers with the entry of `answers` that one of its words names."""
    fake = SimpleNamespace(commands=[], answers={}, environment=None)

    def run(command, *, env, timeout, stdin, shell=False, **_):
        assert timeout > 0 and stdin == subprocess.DEVNULL and not shell
        fake.commands.append(command)
        fake.environment = env
        answer = next((fake.answers[word] for word in command if word in fake.answers), "")
        if isinstance(answer, Exception):
            return subprocess.CompletedProcess(command, 1, "", str(answer))
        text = answer if isinstance(answer, str) else json.dumps(answer)
        return subprocess.CompletedProcess(command, 0, text, "")

    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr("shutil.which", lambda name, path: name)
    monkeypatch.setattr(screens, "PLATFORM", "linux")
    return fake


@pytest.fixture
def mac(programs, monkeypatch):
    monkeypatch.setattr(screens, "PLATFORM", "darwin")
    return programs


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ANTHROPIC_API_KEY", "anything"),
        ("DISPLAY", "localhost:10.0"),
        ("KITTY_LISTEN_ON", "tcp:localhost:5000"),
        ("TMUX_PANE", "%1; kill-server"),
        ("WEZTERM_PANE", "--help"),
        ("WINDOWID", "12\n"),
        ("WINDOWID", "١٢"),
        ("__CFBundleIdentifier", "-a Calculator"),
    ],
)
def test_only_named_variables_of_the_right_form_are_kept(name, value):
    assert origin.named({name: value, "TERM_PROGRAM": "vscode"}) == {"TERM_PROGRAM": "vscode"}


def test_kitty_focuses_the_pane_that_the_client_descends_from(programs):
    def tab(id, pid, focused):
        return {"is_focused": focused, "windows": [{"id": id, "pid": pid, "is_focused": focused}]}

    programs.answers["ls"] = [{"tabs": [tab(1, 77, True), tab(4, 101, False)]}]
    client = started_by("zsh", "kitty", variables={"KITTY_LISTEN_ON": "unix:/tmp/kitty-9"})
    remote = ["kitty", "@", "--to", "unix:/tmp/kitty-9"]

    assert terminals.is_in_front(client) is False
    assert programs.commands == [[*remote, "ls"]]
    assert terminals.focus(client).through == ("kitty",)
    assert programs.commands[-1] == [*remote, "focus-window", "--match", "id:4"]


@pytest.mark.parametrize("tty", [TTY, None])
def test_wezterm_activates_the_pane_then_the_application(mac, tty):
    mac.answers["list"] = [
        {"pane_id": 0, "tty_name": tty and "/dev/ttys001"},
        {"pane_id": 7, "tty_name": tty},
    ]
    mac.answers["list-clients"] = [{"focused_pane_id": 0}]
    variables = {
        "WEZTERM_UNIX_SOCKET": "/tmp/gui-sock-5",
        "WEZTERM_PANE": "7",
        "__CFBundleIdentifier": "com.github.wez.wezterm",
    }
    client = started_by("zsh", "wezterm-gui", tty=tty, variables=variables)

    assert terminals.is_in_front(client) is False
    assert mac.environment["WEZTERM_UNIX_SOCKET"] == "/tmp/gui-sock-5"
    assert terminals.focus(client) == Reached(("WezTerm", "macOS"), exact=True)
    assert mac.commands[-2:] == [
        ["wezterm", "cli", "--no-auto-start", "activate-pane", "--pane-id", "7"],
        ["/usr/bin/open", "-b", "com.github.wez.wezterm"],
    ]


@pytest.mark.parametrize(
    ("program", "bundle"),
    [("Apple_Terminal", "com.apple.Terminal"), ("iTerm.app", "com.googlecode.iterm2")],
)
def test_a_mac_tab_is_found_by_a_tty_that_is_no_part_of_the_script(mac, program, bundle):
    client = started_by("zsh", "login", variables={"TERM_PROGRAM": program})
    mac.answers["-e"] = "found\n"

    assert terminals.focus(client) == Reached(("macOS",), exact=True)
    [(osascript, option, script, argument)] = mac.commands
    assert (osascript, option, argument) == ("/usr/bin/osascript", "-e", TTY)
    assert f'tell application id "{bundle}"' in script and TTY not in script

    mac.answers["-e"] = "absent\n"
    with pytest.raises(Unreachable, match="no tab"):
        terminals.focus(client)
    mac.answers["-e"] = OSError("execution error: Not authorized to send Apple events. (-1743)")
    with pytest.raises(Unreachable, match="Automation"):
        terminals.focus(client)


def test_under_tmux_the_tab_is_that_of_the_terminal_now_attached(mac):
    mac.answers["list-panes"] = (
        f"pane $1 @2 %3 {TTY} 0 500\nclient $1 42 /dev/ttys009 500 600 0 attached title 1\n"
    )
    mac.answers["-e"] = "found"
    variables = {"TMUX": "/tmp/socket,101,1", "__CFBundleIdentifier": "com.apple.Terminal"}

    assert terminals.focus(started_by("tmux", variables=variables)).through == ("tmux", "macOS")
    *_, script, tty = mac.commands[-1]
    assert "com.googlecode.iterm2" in script and tty == "/dev/ttys009"


@pytest.mark.parametrize(
    ("front", "known"), [("com.apple.Safari", False), ("com.apple.Terminal", None)]
)
def test_asking_what_is_in_front_on_a_mac_runs_no_script(mac, front, known):
    mac.answers = {"front": "ASN:0x0-0x1e01e:\n", "info": f'"CFBundleIdentifier"="{front}"\n'}

    assert terminals.is_in_front(started_by(variables={"TERM_PROGRAM": "Apple_Terminal"})) is known
    assert {command[0] for command in mac.commands} == {"/usr/bin/lsappinfo"}


def test_vs_code_on_a_mac_is_given_the_folder_of_its_window(mac, tmp_path):
    variables = {"__CFBundleIdentifier": "com.microsoft.VSCode"}
    client = started_by("code helper (plugin)", variables=variables, folder=str(tmp_path))

    assert terminals.focus(client) == Reached(("macOS",), exact=False)
    assert mac.commands == [["/usr/bin/open", "-b", "com.microsoft.VSCode", str(tmp_path)]]


class User32:
    """Each window is its class, pid, title, owner and whether it is visible."""

    def __init__(self, windows):
        self.windows, self.front, self.changes = windows, 1, []
        self.minimised, self.allowed = False, True

    def EnumWindows(self, note, _):
        for handle in self.windows:
            note(handle, 0)

    def GetForegroundWindow(self):
        return self.front

    def GetClassNameW(self, handle, buffer, _):
        buffer.value = self.windows[handle.value][0]

    def GetWindowThreadProcessId(self, handle, pid):
        pid._obj.value = self.windows[handle.value][1]

    def GetWindowTextW(self, handle, buffer, _):
        buffer.value = self.windows[handle.value][2]

    def GetAncestor(self, handle, _):
        return self.windows[handle.value][3] or handle.value

    def IsWindowVisible(self, handle):
        return self.windows[handle.value][4]

    def IsIconic(self, _):
        return self.minimised

    def ShowWindowAsync(self, handle, how):
        self.changes.append(("ShowWindowAsync", handle.value, how))

    def SetForegroundWindow(self, handle):
        self.changes.append(("SetForegroundWindow", handle.value))
        self.front = handle.value if self.allowed else self.front
        return self.allowed

    def SwitchToThisWindow(self, handle, _):
        self.changes.append(("SwitchToThisWindow", handle.value))


@pytest.fixture
def user32(monkeypatch):
    fake = User32({1: ("CabinetWClass", 103, "Downloads", None, True)})
    monkeypatch.setattr(screens, "PLATFORM", "win32")
    monkeypatch.setattr(win32, "_system", lambda: (fake, lambda function: function))
    return fake


def test_a_minimised_console_is_restored_and_raised(user32):
    user32.windows[2] = ("ConsoleWindowClass", 55, "Command Prompt", None, True)
    user32.windows[3] = ("ConsoleWindowClass", 101, "Command Prompt", None, True)
    user32.minimised = True
    client = started_by("cmd", "launcher", "explorer", tty=None)

    assert terminals.is_in_front(client) is False
    assert terminals.focus(client) == Reached(("Windows",), exact=True)
    assert user32.changes == [("ShowWindowAsync", 3, 9), ("SetForegroundWindow", 3)]
    assert terminals.is_in_front(client) is True


@pytest.mark.parametrize(("title", "known"), [("✳ Cart", True), ("vim Cart", None)])
def test_windows_terminal_is_found_through_the_window_that_stands_in(user32, title, known):
    user32.windows[2] = ("CASCADIA_HOSTING_WINDOW_CLASS", 102, "PowerShell", None, True)
    user32.windows[3] = ("CASCADIA_HOSTING_WINDOW_CLASS", 102, title, None, True)
    user32.windows[4] = ("PseudoConsoleWindow", 101, "", 3, False)
    client = started_by("pwsh", "windowsterminal", "explorer", tty=None, title="Cart")

    assert terminals.focus(client).exact is bool(known)
    assert user32.changes == [("SetForegroundWindow", 3)]
    assert terminals.is_in_front(client) is known


def test_explorer_is_not_taken_for_a_terminal(user32):
    with pytest.raises(Unreachable, match="no window"):
        terminals.focus(started_by("node", "launcher", "explorer", tty=None))
    assert user32.changes == []


def test_a_refusal_by_windows_is_reported(user32, monkeypatch):
    monkeypatch.setattr(base, "PATIENCE", 0)
    user32.windows[2] = ("ConsoleWindowClass", 101, "Command Prompt", None, True)
    user32.allowed = False

    with pytest.raises(Unreachable, match="declined"):
        terminals.focus(started_by("cmd", tty=None))
    assert user32.changes == [("SetForegroundWindow", 2), ("SwitchToThisWindow", 2)]


def test_vs_code_window_is_the_one_that_shows_the_folder(user32):
    titles = ["shop.py - shop-old", "● cart.py - shop", "Welcome - docs"]
    for handle, title in enumerate(titles, 2):
        window = ("Chrome_WidgetWin_1", 102, f"{title} - Visual Studio Code", None, True)
        user32.windows[handle] = window

    terminals.focus(started_by("code", "code", tty=None, folder="/work/shop/src"))
    assert user32.changes == [("SetForegroundWindow", 3)]
    with pytest.raises(Unreachable, match="3 windows"):
        terminals.focus(started_by("code", "code", tty=None, folder="/work/other"))


def test_another_wayland_desktop_is_named_as_the_cause(programs):
    with pytest.raises(Unreachable, match="only on sway"):
        terminals.focus(started_by("bash", variables={"WAYLAND_DISPLAY": "wayland-0"}))


def test_a_program_that_is_missing_or_fails_is_named(tmp_path):
    with pytest.raises(Unreachable, match="swaymsg cannot be run"):
        base.run([str(tmp_path / "swaymsg")])
    with pytest.raises(Unreachable, match=r"failed \(no server\)"):
        base.run([sys.executable, "-c", "raise SystemExit('no server')"])
