"""Long-term memory that an agent can trust."""
