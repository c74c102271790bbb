"""Real processes that share a store, are killed, or meet damaged files. Run it as `python -m wellkept.evals.stress`."""
