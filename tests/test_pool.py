import os
import signal
import subprocess
import sys
import time

import pytest

PROGRAM = """
import time
from brimful.store import pool

with pool.processes() as others:
    others.submit(int).result()
    job = others.submit(time.sleep, 60)
    while not job.running():
        pass
    try:
        print("working", flush=True)
        job.result()
    finally:
        print("stopping", flush=True)
"""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_a_second_interrupt_ends_the_process_and_its_workers():
    def usual():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job would ignore it

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", PROGRAM], preexec_fn=usual, **pipes) as process:
        try:
            for word in b"working\n", b"stopping\n":
                assert process.stdout.readline() == word
                time.sleep(0.2)
                process.send_signal(signal.SIGINT)
            process.communicate(timeout=20)  # the workers hold the pipe too
        finally:
            process.kill()
    assert process.returncode == -signal.SIGINT
