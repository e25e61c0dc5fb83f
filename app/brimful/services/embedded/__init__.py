"""What runs inside a client, as its status line and hooks, and how that is installed."""
