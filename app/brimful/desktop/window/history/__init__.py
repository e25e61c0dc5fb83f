"""The History view: every session and project, also after their transcripts have gone."""
