"""Trains the local extractor's network: `python -m training`. It is not part of the wheel."""
