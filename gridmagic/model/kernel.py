"""The questions that checks may ask about a kernel, whichever library it belongs to."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import attrgetter
from types import FunctionType
from typing import TYPE_CHECKING, Any, Literal, Protocol

from gridmagic.model.dialect import Dialect
from gridmagic.model.dimensions import Dim3
from gridmagic.model.errors import WAY_OUT, DeclinedError
from gridmagic.model.guard import Guard, UnguardedError
from gridmagic.model.indexing import Indexing
from gridmagic.model.launch import Argument, Resources
from gridmagic.model.observation import Observation

if TYPE_CHECKING:
    from gridmagic.model.call import Call
    from gridmagic.model.devices import Device
    from gridmagic.model.signature import Parameter
    from gridmagic.model.stale import StaleGlobal


class Kernel(ABC):
    """A library's kernel object, seen through that library's hook."""

    library: str
    dialect = Dialect()
    """How its library is written, and what that does with a mistake."""
    takes_bare_int = True
    """Whether ``4`` may stand for ``(4,)`` as a grid or block."""
    numpy_dimensions: Literal["accepted", "rejected", "rejected on a GPU"] = "accepted"
    """What the library makes of a dimension such as ``np.int64(4)``."""
    passes_raw_bytes = False
    """Whether an argument reaches the kernel unconverted: a number's bytes, an array's address."""
    ignores_surplus = False
    """Whether the bare library drops arguments that the kernel has no parameter for."""
    copied_back: Callable[[Any], Any] | None = None
    """Returns the host array, if any, that is overwritten from an argument's copy on the GPU."""
    read_layout: Callable[[Any], tuple[Any, bool]] = attrgetter("dtype", "flags.c_contiguous")
    """Returns a device array's dtype, and whether it is C-contiguous."""
    tasks: int | None = None
    """The number of threads that ``forall`` was asked for."""
    fused = False
    """Whether its grid is fused into x as it is launched, which lifts the y and z limits."""
    has_stand_in = True
    """Whether ``gridmagic.fuse`` takes it. If not, only a check can fuse its launches."""
    derived = False
    """Whether gridmagic made it, to run a launch that has been judged already."""
    on_cpu = False
    """Whether its launches run on the CPU."""

    def __init__(self, native: Any, name: str) -> None:
        self.native = native
        """The library's own object."""
        self.name = name
        self._read: tuple[Dim3, Sequence[str], Indexing] | None = None

    @property
    def cannot_run(self) -> str | None:
        """Why this machine cannot run the kernel, if it cannot."""
        return None

    @abstractmethod
    def parameter_names(self) -> Sequence[str]:
        """Return the names of the parameters, or nothing where they are not known.

        Like :meth:`indexing`, this compiles nothing.
        """

    def parameters(self) -> Sequence[Parameter] | None:
        """Return the parameters, if their number is certain."""
        return None

    def argument_gap(self, call: Call) -> str | None:
        """Say what the checks cannot know of a launch's arguments, if anything."""
        return None

    def indexing(self, block: Dim3) -> Indexing:
        """Return how the kernel indexes its arguments; empty where its source does not say."""
        return Indexing()

    def compile_error(self, call: Call, device: Device) -> str | None:
        """Say why the kernel does not compile for a launch, if that is certain. Dry runs ask.

        An answer that depends on the arguments notes that in ``call.premises``.
        """
        return None

    def resources(self, call: Call, device: Device) -> Resources | None:
        """Return what the kernel needs on a device, compiling it if the launch would.

        The occupancy is there only if all the figures are the driver's. Otherwise the registers
        are those that this machine's compiler would use, and without them the static shared
        memory is what the source declares.
        """
        return None

    def body(self) -> FunctionType | str | None:
        """Return what it was made from: a Python function, or CUDA C++."""
        return None

    def with_body(self, body: Any) -> Kernel:
        """Return a like kernel, with the same options and signatures, from an edited body."""
        raise NotImplementedError

    def stale_globals(self, call: Call) -> list[StaleGlobal]:
        """Return the variables whose old values a launch would use, and note the premises."""
        return []

    def is_cooperative(self) -> bool:
        """Whether all blocks have to run at once. Ask after :meth:`resources`."""
        return False

    def fuse(self, call: Call | None = None) -> Fused:
        """Return a stand-in that takes any grid, verified for a call if one is given.

        Raises ``DeclinedError``, with the reason and a way out.
        """
        raise DeclinedError(f"gridmagic cannot fuse a {self.library} kernel. {WAY_OUT}")

    def plain_fusion(self, call: Call) -> str | None:
        """Return the kernel and its launch as a person would fuse them, if that is short."""
        return None

    def replay(self, call: Call, seen: Observation) -> None:
        """Trace a launch that is about to run on a GPU, on host copies of its arguments."""
        seen.remarks.append(f"Not traced: --trace cannot replay a {self.library} kernel.")

    def guard(self, call: Call, keep_going: bool) -> Guard:
        """Prepare a GPU launch of a copy that checks its indices. Raises ``UnguardedError``."""
        raise UnguardedError(f"gridmagic has no guarded copy of a {self.library} kernel")

    def describe(self, args: Sequence[Any], block: Dim3) -> tuple[Argument, ...]:
        """Describe the arguments without keeping, copying or iterating any of them."""
        if self._read is None or self._read[0] != block:
            try:
                self._read = block, self.parameter_names(), self.indexing(block)
            except Exception:  # The checks read the same source, and report the fault.
                self._read = block, (), Indexing()
        _, names, indexing = self._read
        found = []
        for position, value in enumerate(args):
            name = names[position] if position < len(names) else f"argument {position + 1}"
            shape, dtype = getattr(value, "shape", None), getattr(value, "dtype", None)
            kind = type(value).__name__ if dtype is None else _dtype_name(dtype)
            if not shape:
                found.append(_scalar(name, kind))
                continue
            shape = tuple(map(int, shape))
            try:
                axes, offsets = indexing.placement(position, args, shape)
            except Exception:  # An argument of the wrong kind is for the checks to report.
                axes = offsets = None
            found.append(Argument(name, kind, shape, axes, offsets, self.passes_raw_bytes))
        return tuple(found)


class Fused(Protocol):
    """What :func:`gridmagic.fuse` returns: it has its kernel's call syntax, and takes any grid."""

    def launch_fused(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int, stream: Any
    ) -> None:
        """Launch a grid along x, unchecked."""

    def as_kernel(self) -> Kernel:
        """Describe it for the checks."""


_scalar = lru_cache(maxsize=1024)(Argument)
_dtype_name = lru_cache(maxsize=256)(str)  # NumPy takes microseconds to print a dtype.
