"""The welcome and the settings. Neither imports the plotting library."""
