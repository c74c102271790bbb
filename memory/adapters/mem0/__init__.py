"""mem0 2.x's `Memory`, over wellkept. It does not need mem0ai."""

from wellkept.adapters.mem0.memory import Memory

__all__ = ["Memory"]
