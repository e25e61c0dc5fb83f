"""Tells a folder on this machine's own disks from one that another machine serves."""

import os
import re
import sys
from pathlib import Path

from brimful import paths

_REMOTE = tuple("9p v9fs drvfs nfs cifs smb fuse. vboxsf virtiofs afpfs webdav autofs".split())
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

    mounts = psutil.disk_partitions(all=True)
    return {mount.mountpoint: mount.fstype.startswith(_REMOTE) for mount in mounts}


def is_remote(folder: Path) -> bool:
    """Such a folder reports no changes made elsewhere, and shares no memory with other hosts."""
    if sys.platform == "win32":
        # A mapped drive resolves to its share. Listing the drives would wait for any that is gone.
        return bool(_SHARE.match(os.path.realpath(folder)))
    folder = paths.real(folder)
    try:
        mounts = _mounts()
    except OSError:
        return False
    nearest = max(filter(folder.is_relative_to, mounts), key=len, default=None)
    return nearest is not None and mounts[nearest]


def remote_points() -> set[str]:
    """The remote mount points, in the form that `os.path.normcase` gives."""
    try:
        return {os.path.normcase(point) for point, remote in _mounts().items() if remote}
    except OSError:
        return set()
