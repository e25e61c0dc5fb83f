"""The tray and the window. Qt is imported nowhere else."""
