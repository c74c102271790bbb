"""Writing, changing and listing records."""
