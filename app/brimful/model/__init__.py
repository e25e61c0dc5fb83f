"""Values that every layer shares. They say nothing about any one client's files."""
