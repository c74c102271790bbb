"""Quality and speed, measured through the public API beside peers."""
