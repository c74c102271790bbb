"""What every adapter is given: an open memory."""

from wellkept.asynchronous import AsyncMemory
from wellkept.errors import InvalidInput
from wellkept.facade import Memory


def synchronous(memory: Memory | AsyncMemory) -> Memory:
    inner: object = memory._inner if isinstance(memory, AsyncMemory) else memory
    if not isinstance(inner, Memory):
        raise InvalidInput(f"memory must be a wellkept.Memory or AsyncMemory, not {type(memory).__name__}")
    return inner
