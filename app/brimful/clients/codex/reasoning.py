"""The reasoning of earlier turns, which Codex adds to the API's count when it decides to compact.

It sends all of that reasoning again with each request. Unless the server says that its count
includes it, the client adds its own estimate, so it compacts well before the API's count is full.
"""

from msgspec import Struct

# The client's estimate over the API's count, for rollouts whose encrypted text has been removed.
_ESTIMATE_PER_TOKEN = 1.23


class Reasoning(Struct, array_like=True, gc=False):
    included: bool = False  # the API's count has it already
    earlier: int = 0  # before the last prompt
    since: int = 0
    sized: bool = False  # the response that is not counted yet had its encrypted text

    @property
    def uncounted(self) -> int:
        return 0 if self.included else self.earlier

    def thought(self, tokens: int) -> None:
        if tokens:
            self.since, self.sized = self.since + tokens, True

    def counted(self, tokens: int) -> None:
        if not self.sized:
            self.since += round(tokens * _ESTIMATE_PER_TOKEN)
        self.sized = False

    def prompted(self) -> None:
        self.earlier, self.since = self.earlier + self.since, 0

    def restart(self, earlier: int = 0) -> None:
        self.earlier, self.since = earlier, 0
