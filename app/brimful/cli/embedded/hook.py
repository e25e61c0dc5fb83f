"""`brimful hook`. It ignores its arguments, since a status of 2 would block the client."""

from brimful.cli.embedded import process

_HELP = """usage: brimful hook

Handle a client's hook event on standard input. `brimful install` sets it up.
"""


def respond(data: bytes) -> str:
    import msgspec

    from brimful.services.embedded import hooks

    answer = hooks.handle(data)
    if isinstance(answer, str):
        return answer
    return msgspec.json.encode(answer).decode() + "\n" if answer else ""


def main(arguments: list[str]) -> None:
    process.run(respond, _HELP if process.asks_for_help(arguments) else None)
