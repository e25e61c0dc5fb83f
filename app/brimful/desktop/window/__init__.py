"""The main window. It draws snapshots from the worker, and never reads a file or a store."""
