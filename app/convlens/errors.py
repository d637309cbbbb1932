"""Faults that a user can cause. Each carries a sentence that is safe to show them."""


class SceneError(ValueError):
    """Input that cannot be used, with the index of the layer at fault when there is one."""

    def __init__(self, message: str, *, layer: int | None = None) -> None:
        super().__init__(message)
        self.layer = layer


class UndecidedError(SceneError):
    """Input that could mean several things. The message lists them, one a line."""


class NotFetchedError(SceneError):
    """A trained model that the data folder lacks."""

    def __init__(self, message: str, model: str) -> None:
        super().__init__(message)
        self.model = model


class StoreFullError(Exception):
    """The data folder takes no more."""


class RoomError(Exception):
    """A room's refusal, with the HTTP status that says which kind it is."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class BusyError(Exception):
    """The queue for heavy work is full."""
