"""What compiling or running PTX on the engine can raise."""


class UnsupportedPtxError(NotImplementedError):
    """The kernel needs something that the engine lacks. None of it has run."""


class KernelTrapError(RuntimeError):
    """A thread failed an ``assert`` or ran a ``trap``, which ends a launch on a GPU too."""

    def __init__(self, message: str, *, assertion: bool) -> None:
        super().__init__(message)
        self.assertion = assertion


class UnfollowedPointerError(RuntimeError):
    """A replay came to a pointer into GPU memory that it has no copy of."""
