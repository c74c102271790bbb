"""wellkept and its peers, each behind the same few calls."""
