"""What to carry past a compaction, and what one lost. It uses no model: only rules on text."""
