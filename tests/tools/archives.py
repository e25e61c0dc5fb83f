"""The recordings in the repository: each is an archive of a root, beside a file of its truth."""

import json
import re
import tarfile
from pathlib import Path

RECORDINGS = Path(__file__).parents[1] / "fixtures/recordings"


def _without_owner(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def save(name, root, truth):
    (RECORDINGS / name).parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(RECORDINGS / f"{name}.tar.xz", "w:xz") as tar:
        for path in sorted(root.iterdir()):
            tar.add(path, path.name, filter=_without_owner)
    (RECORDINGS / f"{name}.json").write_text(json.dumps(truth, indent=1) + "\n")


def unpack(name, root):
    """Gives the recording's truth."""
    with tarfile.open(RECORDINGS / f"{name}.tar.xz") as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)  # from Python 3.11.4
        tar.extractall(root)
    return json.loads((RECORDINGS / f"{name}.json").read_text())


def _strings(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return {text for each in value for text in _strings(each)}
    return {value} if isinstance(value, str) else set()


def sentences(records, tags):
    """Any text of several words that is not the anonymizer's filler, after one of the `tags`."""
    start = "|".join(map(re.escape, tags))
    texts = {re.sub(f"^(?:{start})", "", text) for text in _strings(records)}
    filler = "lorem ipsum dolor sit amet " * 10_000
    return {text for text in texts if " " in text and not filler.startswith(text)}
