"""The one palette, for the window, the tray and the terminal. It is safe for colour-blind users.

Category colours follow Paul Tol's schemes, ordered so that neighbours in a stack differ in
lightness. Levels follow Okabe and Ito, and always show in shape or words as well.
"""

CATEGORY = {
    "unrecorded": "#9AA0A8",
    "system_prompt": "#5B6472",
    "builtin_tools": "#88CCEE",
    "mcp_tools": "#5A4FCF",
    "memory_files": "#DDCC77",
    "skills": "#117733",
    "agents": "#99DDB8",
    "summaries": "#882255",
    "injected_context": "#BBB0E0",
    "prompts": "#EE7733",
    "replies": "#44AA99",
    "thinking": "#AA4499",
    "tool_calls": "#B5C94C",
    "tool_results": "#3B7DD8",
    "images": "#EE99AA",
}
LEVEL = {
    "unknown": "#8A919C",
    "ok": "#1FA37C",
    "notice": "#E3B505",
    "warning": "#F0761A",
    "critical": "#DC2F45",
}
