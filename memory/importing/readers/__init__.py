"""One reader for each format of transcript. Each turns rows into the messages that `add` takes."""
