"""Finds savings in history, applies and undoes them, and checks them against later sessions."""
