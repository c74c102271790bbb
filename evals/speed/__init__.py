"""The speed benchmark. Whatever is timed runs in a process of its own."""
