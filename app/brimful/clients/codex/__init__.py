"""OpenAI's Codex. Its transcripts are called rollouts."""
