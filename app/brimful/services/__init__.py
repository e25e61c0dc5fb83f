"""What the interfaces call. Services read files and stores, and return immutable values."""
