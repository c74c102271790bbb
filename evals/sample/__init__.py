"""A small model-labelled set, so that `wellkept eval` runs anywhere."""
