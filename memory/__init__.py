"""Long-term memory that an agent can trust."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wellkept.errors import (
    ConflictError,
    ExtractionFailed,
    InvalidInput,
    NotFound,
    OutcomeUnknown,
    PolicyError,
    SessionExpired,
    StoreError,
    WellkeptError,
)

if TYPE_CHECKING:
    from wellkept.asynchronous import AsyncMemory
    from wellkept.extractors.message import Message
    from wellkept.facade import Memory
    from wellkept.results import AddResult, Context, Record
    from wellkept.settings import Settings

__all__ = [
    "AddResult",
    "AsyncMemory",
    "ConflictError",
    "Context",
    "ExtractionFailed",
    "InvalidInput",
    "Memory",
    "Message",
    "NotFound",
    "OutcomeUnknown",
    "PolicyError",
    "Record",
    "SessionExpired",
    "Settings",
    "StoreError",
    "WellkeptError",
]

# Loaded on first use, so that `wellkept --help` imports neither numpy nor pydantic.
_HOMES = {
    "AddResult": "results",
    "AsyncMemory": "asynchronous",
    "Context": "results",
    "Memory": "facade",
    "Message": "extractors.message",
    "Record": "results",
    "Settings": "settings",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'wellkept' has no attribute {name!r}")
        return getattr(import_module(f"wellkept.{_HOMES[name]}"), name)
