"""A store in PostgreSQL, which several machines may share."""
