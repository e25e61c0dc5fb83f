"""Pure logic over records: no files, clocks or processes."""
