import sys

import pytest

from brimful.cli import output


@pytest.mark.parametrize("terminal", [False, True])
@pytest.mark.parametrize("count", [0, 1, 500, 1201])
def test_rows_written_in_parts_read_as_the_whole_array(count, terminal, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    rows = [{"index": index, "preview": "a ] b "} for index in range(count)]
    output.print_json(rows)
    whole = capsys.readouterr().out
    output.print_json_rows(iter(rows))
    assert capsys.readouterr().out == whole
