"""Takes off the tags that Claude Code wraps around commands and notices, for a person to read."""

import re
from itertools import takewhile

# What the client writes in the user's name, and also shows in the terminal.
NOTICES = (
    "<local-command-std", "<bash-std", "<task-notification", "<ci-monitor", "[Request interrupted",
)  # fmt: skip
_REPORT = "The report follows:\n"
_PREFACE = "system[-_](?:instruction|reminder)"  # which some hosts put in front of a prompt
_TAGS = (
    r"</?(?:(?:local-command|command|bash|ci-monitor)-[a-z]+|ide_[a-z_]+|system-reminder"
    r"|system[-_]instruction|tool_use_error|persisted-output"
    r"|(?:agent|teammate)-message[^>]{0,300})>"
)


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def unwrapped(text: str) -> str | None:
    """None where the client has put nothing around the text."""
    if "[Subagent hand-back]" in text[:300] and (report := text.partition(_REPORT)[2]):
        # The client indents the subagent's own lines, and may add notes of its own after them.
        lines = takewhile(lambda line: not line or line[0] == " ", report.split("\n"))
        return "\n".join(line.removeprefix("  ") for line in lines)
    if not text[:20].lstrip().startswith("<"):
        return None
    text = text.strip()
    if text.startswith("<command-") and (name := _inside("command-name", text)):
        return f"/{name.lstrip('/')} {_inside('command-args', text)}".rstrip()
    if text.startswith("<bash-input>"):
        return f"! {_inside('bash-input', text)}"
    if text.startswith("<task-notification>"):
        said = (_inside(tag, text) for tag in ("summary", "event", "result"))
        return "\n\n".join(filter(None, said)) or "A background task has ended."
    if re.match(f"<{_PREFACE}>", text):
        text = re.split(f"</{_PREFACE}>", text)[-1].strip() or text
        return re.sub(_TAGS, "", text).strip()
    return re.sub(_TAGS, "", text).strip() if re.match(_TAGS, text) else None
