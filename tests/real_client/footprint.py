"""What Brimful does in a client's folder, as strace sees it."""

import re

from tests.real_client.common import check

_CALLS = "%file,flock,fcntl,write,pwrite64,ftruncate,fchmod,fchown"
_READS = re.compile(r"\d+ +(\w*stat\w*|\w*access\w*|readlink\w*|inotify_add_watch|execve)\(")
_OPENS = re.compile(r"\d+ +open\w*\(")
_TO_WRITE = re.compile(r"O_(WRONLY|RDWR|CREAT|TRUNC)")
_LOCKS = re.compile(r"\d+ +(flock\(|fcntl\(.*SETLK)")


def strace(log):
    """A command that runs another, and appends its calls to `log`. It leaves it its own pid."""
    options = ["--daemonize", "--follow-forks", "--seccomp-bpf", "--decode-fds=path", "--quiet=all"]
    return ["strace", *options, "-s0", f"--trace={_CALLS}", "--output-append-mode", f"-o{log}"]


def _changes(call):
    if _OPENS.match(call):
        return bool(_TO_WRITE.search(call))
    return not (_READS.match(call) or _LOCKS.match(call) or " fcntl(" in call or "resumed>" in call)


def check_only_reads(who, log, root):
    calls = [line for line in log.read_text().splitlines() if f"{root}/" in line]
    check(f"{who} read rollouts: {len(calls)} calls", any("rollout-" in call for call in calls))
    for claim, offending in (
        ("changed nothing in the root", list(filter(_changes, calls))),
        ("took no lock there", list(filter(_LOCKS.match, calls))),
        ("never opened auth.json", [c for c in calls if _OPENS.match(c) and "auth.json" in c]),
    ):
        check(f"{who} {claim}", not offending, "\n".join(["", *offending[:5]]))
