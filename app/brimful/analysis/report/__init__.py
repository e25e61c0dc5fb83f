"""What is derived from a thread's evidence: its trajectory, summary and handoff."""
