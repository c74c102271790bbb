"""Messages in, candidates out. Nothing here touches a store."""

from wellkept.extractors.contract import Candidate, Extractor
from wellkept.extractors.message import Message

__all__ = ["Candidate", "Extractor", "Message"]
