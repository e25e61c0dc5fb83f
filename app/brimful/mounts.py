"""Tells a folder on this machine's own disks from one that another machine serves."""

import os
import re
import sys
import time
from functools import lru_cache
from pathlib import Path

from brimful import paths

_SERVED = tuple("nfs cifs smb afpfs webdav autofs fuse.sshfs fuse.rclone fuse.gvfs".split())
_REMOTE = (*_SERVED, "9p", "v9fs", "drvfs", "fuse.", "vboxsf", "virtiofs")  # or shared by a host
# A Windows share, as \\host\share or \\?\UNC\host\share. \\?\C:\ is only a local drive's long form.
_SHARE = re.compile(r"\\\\(?![?.]\\)|\\\\\?\\UNC\\", re.IGNORECASE)


@lru_cache(maxsize=1)
def _linux_mounts(moment: float) -> dict[str, str]:
    """`moment` only ends the cached answer's life."""
    lines = Path("/proc/self/mounts").read_text(errors="replace").splitlines()
    rows = (line.split(" ") for line in lines)
    return {point.replace(r"\040", " "): kind for _, point, kind, *_ in rows}


def _mounts() -> dict[str, str]:
    """The file system at each mount point. A later mount hides an earlier one at the same point."""
    if sys.platform == "linux":  # importing psutil would add a tenth to a short command
        return _linux_mounts(time.monotonic() // 2)
    import psutil

    mounts = psutil.disk_partitions(all=True)
    return {mount.mountpoint: mount.fstype for mount in mounts}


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
    return nearest is not None and mounts[nearest].startswith(_REMOTE)


def remote_points() -> set[str]:
    """Where file servers are mounted, apart from one that holds the home folder and so is up.

    What a virtual machine's host shares, such as WSL's /mnt/c, does not count.
    """
    if sys.platform == "win32":  # a share is known by its path
        return set()
    try:
        served = [point for point, kind in _mounts().items() if kind.startswith(_SERVED)]
    except OSError:
        return set()
    return {point for point in served if not paths.real(Path.home()).is_relative_to(point)}
