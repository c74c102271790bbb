"""The default extractor: rules for structure, and a small trained network for meaning."""
