"""A client's own names for things, so that advice can speak of them without knowing the client."""

from msgspec import Struct


class Words(Struct, frozen=True, kw_only=True):
    product: str  # "Claude Code"
    assistant: str  # what users call the model in it: "Claude"
    root_variable: str  # the environment variable that moves its config folder
    compact: str  # the command that compacts
    context: str  # the command that states the window
    memory: str  # the command that edits memory files
    plugins: str  # the command that manages skills and plugins
    servers: str  # the command that manages MCP servers
    less_effort: str  # the command that makes the model think less
    resume: str  # starts the client in the session whose id follows
    without_tools: str  # starts the client without the tools whose names follow
    compact_takes_text: bool = True  # whether words after that command reach the summarizer
    longest_command: int | None = None  # characters. A longer paste is sent as a prompt.
    # These are empty where the client has no such thing.
    compact_window: str = ""  # the command that sets where it compacts
    hour_cache: str = ""  # the setting that makes the cache last an hour
    without_agent: str = ""  # the setting that hides one type of agent
