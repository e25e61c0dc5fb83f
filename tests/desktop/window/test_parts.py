import numpy as np
import pytest
from PySide6.QtCore import Qt

from brimful.desktop.window import cells
from brimful.desktop.window.composition import widths
from brimful.desktop.window.plot import thinned
from brimful.desktop.window.table import Table
from brimful.desktop.window.table_model import Column


def test_no_category_vanishes_from_the_bar():
    found = widths([1, 2, 999_997], 1_000_000, 500)
    assert min(found) >= 3
    assert sum(found) == pytest.approx(500)


def test_thinning_keeps_the_peak_and_the_drop():
    values = np.arange(10_000) % 3_333
    kept = thinned(values, 0, len(values), 300)
    assert len(kept) < 400
    assert {0, 3_332, 3_333, 9_999} <= set(kept)


def test_a_table_sorts_by_key_and_follows_its_selection(qtbot, qtmodeltester):
    table = Table("Numbers", [cells.figure("Number", lambda n: n)], lambda n: n)
    qtbot.addWidget(table)
    table.show_rows([9, None, 10])
    qtmodeltester.check(table.source)
    table.choose(9)
    qtbot.keyClick(table, Qt.Key.Key_1, Qt.KeyboardModifier.AltModifier)
    assert table.rows == [10, 9, None]
    table.show_rows([9, 30, 10, 20])
    assert (table.rows, table.current) == ([30, 20, 10, 9], 9)
    table.show_rows([1])
    assert table.current is None


def test_only_rows_in_sight_are_worded(qtbot):
    asked = []
    table = Table("Numbers", [Column("Number", lambda n: asked.append(n) or str(n))], lambda n: n)
    qtbot.addWidget(table)
    table.show_rows(range(100_000))
    table.grab()
    assert 0 < len(asked) < 100
