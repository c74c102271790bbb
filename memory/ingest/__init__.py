"""The way in: messages become a transcript, and the transcript becomes records."""
