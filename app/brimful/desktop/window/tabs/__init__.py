"""The views of one thread. A new one is a subclass of `Tab`, named in `TABS`."""

from brimful.desktop.window.tabs.agents import Agents
from brimful.desktop.window.tabs.compactions import Compactions
from brimful.desktop.window.tabs.conversation import Conversation
from brimful.desktop.window.tabs.cost import Costs
from brimful.desktop.window.tabs.evidence import EvidenceTab
from brimful.desktop.window.tabs.overview import Overview
from brimful.desktop.window.tabs.tab import Tab
from brimful.desktop.window.tabs.tools import Tools

TABS: tuple[type[Tab], ...] = (
    Overview,
    EvidenceTab,
    Compactions,
    Tools,
    Agents,
    Conversation,
    Costs,
)
