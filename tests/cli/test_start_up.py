"""What the short commands import. Each module costs about a tenth of a millisecond, every time."""

import json
import subprocess
import sys

import pytest

from brimful.deferred import Deferred
from tests.helpers import payload, use

SLOW = set(
    "inspect platform psutil PySide6 rich shutil statistics textwrap threading numpy".split()
)


def imported(*arguments, input=""):
    """The modules of the second run of a command."""
    command = [sys.executable, "-v", "-m", "brimful", *arguments]
    for _ in range(2):
        done = subprocess.run(command, input=input, capture_output=True, text=True, check=True)
    lines = done.stderr.splitlines()
    return {line.split("'")[1] for line in lines if line.startswith("import '")}


@pytest.mark.parametrize(
    ("arguments", "most"),
    [(["statusline"], 135), (["hook"], 130), (["cost", "--json"], 95)],
    ids=["statusline", "hook", "cost"],
)
def test_a_short_command_imports_little(session, arguments, most):
    session.prompt("Fix the cart")
    use(session, 30_000, "Read", "total = 1", file_path="/work/shop/cart.py")
    modules = imported(*arguments, input=json.dumps(payload(session, "PostToolUse")))
    own = {name for name in modules if name.startswith("brimful.")}
    assert "brimful.store.ledger" in own
    assert len(own) <= most, sorted(own)
    assert not modules & SLOW
    assert "brimful.clients.codex.client" not in own


def test_a_deferred_module_is_imported_when_it_is_used():
    missing = Deferred("brimful.no_such_module")
    with pytest.raises(ModuleNotFoundError):
        missing.anything()
    assert Deferred("json").loads is json.loads


def test_msgspec_still_makes_schemas_after_a_light_import():
    code = """from brimful.cli import haste; haste.import_libraries()
import msgspec
class Pie(msgspec.Struct):
    "A pie."
print(msgspec.json.schema(Pie)["$defs"]["Pie"]["description"], msgspec.inspect.type_info(str))"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.startswith("A pie. StrType(")
