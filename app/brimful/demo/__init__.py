"""A generated session, and the transcript writer that the tests share."""
