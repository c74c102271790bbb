"""Sessions that resume, fork, compact and expire."""
