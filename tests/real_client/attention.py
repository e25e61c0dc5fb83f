"""Three real clients beside the tray: one asks for a permission, one fills up and one finishes.

    python -m tests.real_client.attention CLIENT OUT x11
    python -m tests.real_client.attention CLIENT OUT sway

Two run in the panes of one tmux window, and the third in a terminal of its own. The desktop and
the tray are inside the recorder's sandbox too, so that they see the clients' processes. It takes
three minutes, since only a turn of two is announced. OUT gets the screenshots. For sway, run it
as root.
"""

import json
import time

from brimful import launch
from tests.end_to_end.desktop import desktop
from tests.helpers import wait_until
from tests.real_client.common import check, finish
from tests.tools import sandbox
from tests.tools.recorder.driver import CLIENT, Rig, enter_sandbox
from tests.tools.recorder.mock_api import MockApi, Reply
from tests.tools.sandbox import HOME, OUT, PROJECT

PANEL = "Brimful: Now"
FOLDERS = {"asks": PROJECT, "fills": HOME / "other", "finishes": PROJECT / "docs"}
REPLIES = {
    "asks": [Reply(tools=[("Bash", {"command": "npm test"})]), Reply("The tests pass.")],
    "fills": [Reply("That was a lot to read.", context=149_000)],
    "finishes": [Reply("The notes are ready.", thinking="A long think.", pause=62)],
}


class Scene:
    def __init__(self, rig, screen):
        self.rig, self.screen, self.panes = rig, screen, {}

    def tmux(self, *words):
        command = "tmux", "-u", "-f", "/dev/null", "-S", "/tmp/tmux.sock"
        return self.screen.run(*command, *words).decode().strip()

    def client(self, role):
        """The command of a client that has a mock API of its own, and its prompt."""
        self.rig.api = MockApi(salt=role)
        self.rig.api.script(*REPLIES[role])
        FOLDERS[role].mkdir(exist_ok=True)
        words = "--model", "claude-sonnet-4-6", "--permission-mode", "default", "Please go on"
        variables = [f"{name}={value}" for name, value in self.rig.prepare(words).items()]
        return ["env", "-C", str(FOLDERS[role]), *variables, str(CLIENT), *words]

    def start(self):
        self.screen.open_terminal("docs", *self.client("finishes"), fixed=True)
        self.tmux("new-session", "-d", "-x", "160", "-y", "60", "sleep 900")
        self.screen.open_terminal("tmux", "tmux", "-u", "-S", "/tmp/tmux.sock", "attach")
        self.screen.open_terminal("elsewhere", "sleep", "900")
        for role in "asks", "fills":
            split = "split-window", "-d", "-P", "-F", "#{pane_id}"
            self.panes[role] = self.tmux(*split, *self.client(role))

    def live(self):
        return json.loads(self.screen.run(*launch.command_line(), "sessions", "--live", "--json"))

    def place(self):
        """The window in front and, in tmux, its pane."""
        window = self.screen.front()
        return window, self.tmux("list-clients", "-F", "#{pane_id}") if window == "tmux" else None

    def go_to(self, row, wanted):
        """By the keyboard, so that landing in the right place also proves the panel's order."""
        self.screen.open_terminal(f"elsewhere {row}", "sleep", "900")
        self.screen.click("TRAY")
        wait_until(lambda: self.screen.front() == PANEL)
        time.sleep(1)
        self.screen.screenshot(OUT / f"panel-{row}.png")
        self.screen.press(*["Down"] * row, "Return")
        time.sleep(3)
        self.screen.screenshot(OUT / f"gone-to-{row}.png")
        check(f"row {row + 1} goes to {wanted}", self.place() == wanted, self.place())


def watch(scene, sent):
    screen = scene.screen
    scene.start()
    try:
        wait_until(lambda: len(sent()) >= 2, 90)
    finally:
        screen.screenshot(OUT / "asked.png")
    screen.dismiss()  # or the next would be joined to it
    try:
        wait_until(lambda: len(sent()) >= 3, 180)
        time.sleep(3)
    finally:
        screen.screenshot(OUT / "finished.png")
    live = [(each["cwd"], each["group"], each["asks"]) for each in scene.live()]
    groups = ("waiting", "Asks to run “npm test”"), ("nearly_full", None), ("finished", None)
    wanted = [(str(folder), *group) for folder, group in zip(FOLDERS.values(), groups, strict=True)]
    check("`sessions --live` orders them", live == wanted, live)
    scene.go_to(0, ("tmux", scene.panes["asks"]))
    scene.go_to(1, ("tmux", scene.panes["fills"]))
    scene.go_to(2, ("docs", None))
    check("the visit withdraws the last notification", not screen.displayed())
    scene.tmux("send-keys", "-t", scene.panes["asks"], "Enter")
    check("the permission ends the wait", wait_until(lambda: scene.live()[0]["state"] != "waiting"))
    time.sleep(3)
    return sent()


def main():
    parser = sandbox.parser_with(__doc__)
    parser.add_argument("client", type=sandbox.executable, help="the native `claude` executable")
    parser.add_argument("out", type=sandbox.empty_folder)
    parser.add_argument("desktop", choices=("x11", "sway"))
    given = parser.parse_args()
    enter_sandbox(given.client, given.out)
    rig = Rig()
    rig.settings = {}
    rig.onboard()
    environment = sandbox.ENVIRONMENT | {"BRIMFUL_HOME": str(HOME / "brimful")}
    with (
        desktop("sni" if given.desktop == "x11" else "sway", environment) as screen,
        screen.listening() as sent,
        screen.running(),
    ):
        titles = watch(Scene(rig, screen), sent)
    for start in "Needs you: shop", "89% full: other", "Finished: docs":
        check(f"one notification: {start}", sum(t.startswith(start) for t in titles) == 1, titles)
    print("All notifications:", titles)
    finish()


if __name__ == "__main__":
    main()
