"""What is derived from the originals in order to search them. All of it can be rebuilt."""
