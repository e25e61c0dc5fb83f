"""How full a thread is, how fast it fills, and when to warn."""
