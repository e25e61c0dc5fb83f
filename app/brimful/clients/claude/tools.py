"""What Claude Code's tools do, read from their names and inputs."""

import re
from typing import Any

SHELLS = frozenset({"Bash", "PowerShell"})
READS = frozenset({"Read", "NotebookRead"})
SEARCHES = frozenset({"Grep", "Glob", "LS", "LSP"})
EDITS = frozenset({"Edit", "MultiEdit", "NotebookEdit"})
WRITES = EDITS | {"Write"}
AGENTS = frozenset({"Agent", "Task"})
TASKS = frozenset({"TodoWrite", "TaskCreate", "TaskUpdate"})
ESSENTIAL = SHELLS | READS | SEARCHES | WRITES | AGENTS | {"Skill", "ToolSearch"}
_SUBJECTS = ("command", "pattern", "url", "query", "skill", "description", "subject", "path")
_SHELL_READ = (
    r"(?:^|&&|;|\n|\$\() {0,8}(?:cat|head|tail|less|bat|nl|rg|grep|awk|sed -n|Get-Content"
    r"|git (?:show|diff|grep|blame)) ([^|;&\n>]{1,400}+)(?!(?<!2)>)"
)


def _string(arguments: dict[str, Any], *keys: str) -> str:
    for key in keys:
        if isinstance(value := arguments.get(key), str) and value:
            return value
    return ""


def file_path(arguments: dict[str, Any]) -> str:
    return _string(arguments, "file_path", "notebook_path")


def subject(arguments: dict[str, Any]) -> str:
    """What a call is about: its file, command, pattern or address."""
    return file_path(arguments) or _string(arguments, *_SUBJECTS)


def extension(tool: str, arguments: dict[str, Any]) -> str:
    """The skill or agent type that a call uses."""
    if tool == "Skill":
        return _string(arguments, "skill", "command").lstrip("/")
    return _string(arguments, "subagent_type") or "general-purpose" if tool in AGENTS else ""


def mcp_server(tool: str) -> str | None:
    return tool.split("__")[1] if tool.startswith("mcp__") else None


def shell_reads(command: str) -> list[str]:
    """The words given to commands that read files, such as cat, rg and sed -n."""
    found = re.findall(_SHELL_READ, command[:2000])
    return [word.strip("'\"") for words in found for word in words.split()]
