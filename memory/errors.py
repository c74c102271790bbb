"""Every error that wellkept raises."""

from wellkept.extractors.errors import ExtractionFailed, InvalidInput, WellkeptError

__all__ = [
    "ConflictError",
    "ExtractionFailed",
    "InvalidInput",
    "NotFound",
    "OutcomeUnknown",
    "PolicyError",
    "SessionExpired",
    "StoreError",
    "WellkeptError",
]


class NotFound(WellkeptError, LookupError):
    """No such record or session, or none that this caller may see."""


class PolicyError(WellkeptError):
    """A policy refuses the write, as for a credential in `remember`."""


class ConflictError(WellkeptError):
    """The write clashes with what is stored: a stale version, or a known id with other content."""


class SessionExpired(WellkeptError):
    """The session's time to live has passed."""


class OutcomeUnknown(WellkeptError):
    """A tool started and never reported back, so it may or may not have taken effect."""


class StoreError(WellkeptError):
    """The store cannot be opened, read or written."""
