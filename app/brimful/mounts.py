"""Tells a folder on this machine's own disks from one that another machine serves."""

import re
import sys
from pathlib import Path, PurePath

_REMOTE = tuple("9p v9fs drvfs nfs cifs smb fuse. vboxsf virtiofs afpfs webdav".split())
# A Windows share, as \\host\share or \\?\UNC\host\share. \\?\C:\ is only a local drive's long form.
_SHARE = re.compile(r"\\\\(?![?.]\\)|\\\\\?\\UNC\\", re.IGNORECASE)


def _mounts() -> dict[str, bool]:
    """Whether each mount point is remote. A later mount hides an earlier one at the same point."""
    if sys.platform == "linux":  # importing psutil would add a tenth to a short command
        lines = Path("/proc/self/mounts").read_text(errors="replace").splitlines()
        rows = (line.split(" ") for line in lines)
        return {
            point.replace(r"\040", " "): kind.startswith(_REMOTE) for _, point, kind, *_ in rows
        }
    import psutil

    return {
        mount.mountpoint: mount.fstype.startswith(_REMOTE) or "remote" in mount.opts.split(",")
        for mount in psutil.disk_partitions(all=True)
    }


def is_remote(folder: PurePath) -> bool:
    """Such a folder reports no changes made elsewhere, and shares no memory with other hosts."""
    if _SHARE.match(str(folder)):
        return True
    try:
        mounts = _mounts()
    except OSError:
        return False
    folder = type(folder)(str(folder).removeprefix("\\\\?\\"))
    nearest = max(filter(folder.is_relative_to, mounts), key=len, default=None)
    return nearest is not None and mounts[nearest]
