"""Messages in, candidates out. Nothing here touches a store."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wellkept.extractors.contract import Candidate, Extractor
    from wellkept.extractors.llm.endpoint import LLMExtractor
    from wellkept.extractors.mem0 import Mem0Extractor
    from wellkept.extractors.message import Message

__all__ = ["Candidate", "Extractor", "LLMExtractor", "Mem0Extractor", "Message"]

# Loaded on first use, so that importing the errors does not import pydantic.
_HOMES = {
    "Candidate": "contract",
    "Extractor": "contract",
    "LLMExtractor": "llm.endpoint",
    "Mem0Extractor": "mem0",
    "Message": "message",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'wellkept.extractors' has no attribute {name!r}")
        return getattr(import_module(f"wellkept.extractors.{_HOMES[name]}"), name)
