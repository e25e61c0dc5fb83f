"""What a session loaded and used, as far as savings need it. It holds names and sizes only."""

from msgspec import Struct

from brimful.model.limit import Remark
from brimful.model.part import Action

# An item's kind is `tool`, `mcp_server`, `mcp_tool`, `skill`, `agent` or `memory`. An `mcp_server`
# is its instructions and the names of its deferred tools. Each loaded schema is an `mcp_tool`.
Key = tuple[str, str]  # an item's kind and name


class Stretch(Struct, array_like=True, gc=False):
    """The tokens of what a thread's requests held, from one request until the next stretch."""

    since: float
    items: dict[str, dict[str, int]]  # by kind and name
    skill_characters: int = 0  # the length of the skill listing
    bare_skills: int = 0  # skills that it lists without a description

    def keys(self) -> list[Key]:
        return [(kind, name) for kind, names in self.items.items() for name in names]


class Output(Struct, array_like=True, gc=False):
    """A large result of a tool."""

    time: float
    action: Action
    characters: int
    tokens: int


class Rereading(Struct, array_like=True, gc=False):
    """What a thread read again, soon after a compaction, of the files that it had held before."""

    tokens: int = 0
    requests: int = 0  # those that did nothing else
    watched: int = 0  # the requests that were looked at


class Loadout(Struct, array_like=True, gc=False):
    stretches: dict[str, list[Stretch]] = {}  # by agent
    outputs: dict[str, list[Output]] = {}
    used: set[Key] = set()  # by any thread
    rereadings: list[Rereading] = []
    prompt_tokens: int = 0  # what the user gave the first request
    searches_tools: bool | None = None  # None where the tools are not recorded
    shell_calls: int = 0
    unsent: dict[str, int] = {}  # by compaction, the tokens that had come since the last request
    remarks: dict[str, Remark] = {}  # what the client last said of each model's window
