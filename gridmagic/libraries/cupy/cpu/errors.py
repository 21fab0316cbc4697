"""CuPy's exceptions, and what is said of the parts of it that CPU mode lacks."""

from __future__ import annotations


class CUDARuntimeError(RuntimeError):
    """As in ``cupy.cuda.runtime``."""


class CUDADriverError(RuntimeError):
    """As in ``cupy.cuda.driver``."""


class CompileException(Exception):  # noqa: N818
    """As in ``cupy.cuda.compiler``."""

    def get_message(self) -> str:
        return str(self)


class OutOfMemoryError(MemoryError):
    """As in ``cupy.cuda.memory``."""


def needs_gpu(name: str) -> str:
    """Say that a name is not part of the stand-in."""
    return f"{name} is not in gridmagic's CPU mode. If CuPy has it, it needs a GPU."


def require(kind: type, **values: object) -> None:
    """Refuse arguments of another type, as CuPy's compiled functions do."""
    for name, value in values.items():
        if not isinstance(value, kind):
            raise TypeError(
                f"Argument {name!r} has incorrect type "
                f"(expected {kind.__name__}, got {type(value).__name__})"
            )
