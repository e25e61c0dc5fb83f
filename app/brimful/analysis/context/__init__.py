"""What fills a thread's context, item by item."""
