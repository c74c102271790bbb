"""The errors that extractors and policies raise. They live here because imports run one way."""


class WellkeptError(Exception):
    """The base of every error. Its message names the cause and never holds a secret."""


class InvalidInput(WellkeptError, ValueError):
    """An argument is malformed or past a limit. Nothing was stored."""


class ExtractionFailed(WellkeptError):
    """The transcript is stored but not yet extracted. Repeating the call, with `session`, finishes the work."""

    def __init__(self, message: str, session: str | None = None) -> None:
        super().__init__(message)
        self.session = session
