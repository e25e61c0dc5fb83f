"""A short run of the fuzzer, which also keeps it in step with the code that it calls."""

import sys

import pytest

from tests.soak import fuzz


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's files in memory")
def test_damaged_transcripts_break_no_sink_or_command(tmp_path, monkeypatch):
    for name, value in fuzz.environment(tmp_path / "fuzz").items():
        monkeypatch.setenv(name, value)
    fuzzer = fuzz.Fuzzer(tmp_path / "fuzz", seed=1)
    for number in range(1000):
        fuzzer.transcript(number, commands_every=250)
        fuzzer.context(number)
    assert not fuzzer.faults
