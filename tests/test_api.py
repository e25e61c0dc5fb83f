import subprocess
import sys
from datetime import date

import pytest

import brimful
from brimful.demo.writer import Writer
from tests.helpers import use


def test_sessions_report_status_and_cost(session):
    use(session, 20_000, "Read", "total = 1\n" * 2_000, file_path="/work/shop/cart.py")
    session.reply(32_000)
    (found,) = brimful.sessions("shop", since=date(2026, 11, 1), until="2026-12-01")
    report = brimful.report(found)
    assert isinstance(report, brimful.Report) and report.largest()[0].label == "Read cart.py"
    assert brimful.status(session.path) == brimful.status() == report.status
    assert brimful.cost(by="model").usd == pytest.approx(report.cost.usd)
    assert brimful.sessions(since="2026-12-01") == []


def test_other_roots(tmp_path):
    (other := Writer(tmp_path / "other")).reply(50_000)
    for roots in other.root, str(other.root), [other.root]:
        assert [each.session_id for each in brimful.sessions(roots=roots)] == [other.session_id]
    assert brimful.sessions() == []


def test_failures_name_the_cause(tmp_path):
    with pytest.raises(brimful.BrimfulError, match="No Claude Code sessions"):
        brimful.report()
    with pytest.raises(brimful.BrimfulError, match="not a folder"):
        brimful.sessions(roots=tmp_path / "missing")
    with pytest.raises(brimful.BrimfulError, match="`by` is"):
        brimful.cost(by="year")


def test_importing_it_imports_nothing_and_using_it_no_qt():
    code = (
        "import sys; before = set(sys.modules); import brimful; print(set(sys.modules) - before);"
        "from brimful import *; sessions(); print('PySide6' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == ["{'brimful'}", "False"]
