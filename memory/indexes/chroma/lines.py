"""Messages between a process and its worker: JSON, one to a line, over a pipe."""

import json
import os
from collections.abc import Iterator
from typing import Any

Message = dict[str, Any]
# Tells a message from what a `sitecustomize` or a wrapper script prints before the worker runs.
_MARK = b"\x1e"


# Python's buffered files are avoided: their locks hang a forked child, or abort an exit, while a thread reads.
def send(descriptor: int, message: Message) -> None:
    data = _MARK + json.dumps(message).encode() + b"\n"
    while data:
        data = data[os.write(descriptor, data) :]


def receive(descriptor: int) -> Iterator[Message]:
    """Each whole message, until the other end closes."""
    rest = b""
    while chunk := os.read(descriptor, 65_536):
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (json.loads(line.rpartition(_MARK)[2]) for line in lines if _MARK in line)
