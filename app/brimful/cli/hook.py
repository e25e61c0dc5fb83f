"""`brimful hook`. It ignores its arguments, since a status of 2 would block Claude Code."""

from brimful.cli import embedded

_HELP = """usage: brimful hook

Handle the Claude Code hook event on standard input. `brimful install` sets it up.
"""


def respond(data: bytes) -> str:
    import msgspec

    from brimful.cases import hooks

    answer = hooks.handle(data)
    return msgspec.json.encode(answer).decode() + "\n" if answer else ""


def main(arguments: list[str]) -> None:
    embedded.run(respond, _HELP if embedded.asks_for_help(arguments) else None)
