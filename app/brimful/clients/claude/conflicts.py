"""Knows a sync tool's conflict copy by its name."""

import re

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_EXTENSION = r"(?P<extension>\.jsonl(?:\.record)?)"
# Claude Code adds nothing to an id, so whatever follows one is a sync tool's. OneDrive adds only
# the computer's name.
_AGENT = rf"agent-(?:{_UUID}|(?:a[a-z_]+-)?[0-9a-f]{{7,}}(?![0-9a-z]))"
_ID = rf"(?:Copy of )?(?P<stem>{_UUID}|{_AGENT})"
_MARK = (
    r"\.sync-conflict-[\w-]+"  # Syncthing
    r"| ?[(\[][^/]*conflict[^/]*[)\]]"  # Dropbox, Nextcloud, Seafile, Google Drive, pCloud
    r"|[_.]conflict[\w-]*"  # ownCloud, Resilio, rclone
    r"| \d+| ?\(\d+\)"  # iCloud, Google Drive, Box
    r"| (?:- )?copy(?: \(?\d+\)?)?"  # a file manager
)
_FORMS = (
    rf"(?P<stem>.+?){_EXTENSION}(?:\.\.path\d|{_MARK})",
    rf"{_ID}.*?{_EXTENSION}",
    rf"(?P<stem>{_UUID})[^.]+(?P<extension>)",
    rf"(?P<stem>.+?)(?:{_MARK}){{1,3}}{_EXTENSION}?",
)


def may_be_copy(name: str) -> bool:
    """A quick look, which spares nearly every command the compiling of the patterns."""
    if " " in name or "(" in name or "onflict" in name or "..path" in name:
        return True
    if name.startswith("agent-"):
        return name.count("-") > 1 + name.startswith(
            ("agent-acompact-", "agent-aprompt_suggestion-")
        )
    return name[8:9] == name[13:14] == name[23:24] == "-" != name[0] and name[36:] not in (
        "",
        ".jsonl",
    )


def original_name(name: str) -> str:
    """The name of the file or folder that this is a copy of. Any other name stays as it is."""
    if may_be_copy(name):
        for form in _FORMS:
            if match := re.fullmatch(form, name, re.IGNORECASE):
                return match["stem"] + (match["extension"] or "")
    return name
