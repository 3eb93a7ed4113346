"""The two ways in which a request to Prolific fails: with nothing changed there, or with the outcome unknown."""

from annotation.errors import BystanderError


class ProlificError(BystanderError):
    """Prolific refused a request or never got it, so nothing changed there."""

    def __init__(self, message: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class UnclearOutcomeError(ProlificError):
    """The request went out and no usable answer came back, so it may have taken effect."""
