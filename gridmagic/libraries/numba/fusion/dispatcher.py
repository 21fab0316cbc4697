"""The stand-in for a Numba kernel on a GPU or on the engine.

It is a dispatcher of the user's own function, so Numba chooses among its signatures, converts its
arguments and reports on its code as usual. Only each overload is that of a fused copy. This class
overrides and calls private members of Numba's, as any subclass of a dispatcher has to.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from numba.core import sigutils
from numba.core.compiler_lock import global_compiler_lock
from numba.cuda.dispatcher import CUDADispatcher

from gridmagic.libraries.fused.grid import block_index
from gridmagic.libraries.numba import cpu, internals, stale
from gridmagic.libraries.numba.fusion.copy import fused_copy
from gridmagic.libraries.numba.fusion.launcher import Configuration, NumbaLauncher, fuse
from gridmagic.libraries.numba.fusion.rewrite import Rewrite
from gridmagic.libraries.numba.fusion.unfuse import NUMBERS, unfuse
from gridmagic.libraries.numba.fusion.verify import DoesNotCompileError
from gridmagic.libraries.numba.internals import Argtypes, ReadyArgument
from gridmagic.model.errors import DeclinedError
from gridmagic.model.wording import counted

_PHYSICAL_BLOCK = re.compile(r"ctaid=\[0, 0, (\d+)\]")
"""How Numba names a block, z first, in an exception from a ``debug=True`` kernel."""


class _Copy(NamedTuple):
    """A fused kernel for one signature, and the rewrite that it was compiled from."""

    kernel: Any
    rewrite: Rewrite


class FusedDispatcher(NumbaLauncher, CUDADispatcher):  # type: ignore[misc]
    """A ``@cuda.jit`` kernel that takes any grid. Each signature is verified as it is compiled."""

    def __init__(self, original: Any) -> None:
        NumbaLauncher.__init__(self, original)
        CUDADispatcher.__init__(self, original.py_func, targetoptions=original.targetoptions)
        self._copies: dict[Argtypes, _Copy] = {}
        self._has_cpu_copies = False
        self._rewrite.check_not_stale()
        self._start_over()

    # What Numba asks of a kernel.

    def compile(self, sig: Any) -> Any:
        argtypes = tuple(sigutils.normalize_signature(sig)[0])
        with global_compiler_lock:
            if self._has_cpu_copies and not cpu.is_on():
                self._start_over()
            overload = self._copy(argtypes).compile((*argtypes, NUMBERS))
            if cpu.is_on():
                self.overloads[argtypes], self._has_cpu_copies = overload, True
            elif self.overloads.get(argtypes) is not overload:
                internals.accept_ready_argument(overload)
                self.add_overload(overload, argtypes)
        return overload

    def recompile(self) -> None:
        self.original.recompile()
        self._copies.clear()
        super().recompile()

    def forall(self, *args: Any, **kwargs: Any) -> Any:
        """Leave it to the original, since its grid lies along x."""
        return self.original.forall(*args, **kwargs)

    def specialize(self, *args: Any) -> NumbaLauncher:
        return fuse(self.original.specialize(*args))

    def call(self, args: Sequence[Any], *given: Any) -> None:
        if len(given) == 1:  # Newer versions pass a configuration, and older ones its parts.
            given = given[0].griddim, given[0].blockdim, given[0].stream, given[0].sharedmem
        self[given](*args)

    @property
    def _numba_type_(self) -> Any:
        """A kernel that calls this one as a device function calls the original."""
        return self.original._numba_type_

    @property
    def nopython_signatures(self) -> list[Any]:
        signatures = (overload.signature for overload in self.overloads.values())
        return [signature.replace(args=signature.args[:-1]) for signature in signatures]

    # What gridmagic asks of it.

    def argument_types(self, args: Sequence[Any]) -> Argtypes:
        """Return the signature that a launch with these arguments runs."""
        if cpu.is_on():
            from gridmagic.libraries.numba.cpu import programs

            return programs.argtypes_for(self, args)
        self.check_count(args)
        if self._can_compile:
            return tuple(map(self.typeof_pyval, args))
        return tuple(self.overload_for(args).signature.args[:-1])

    def copy_for(self, args: Sequence[Any]) -> Any:
        """Return the ordinary kernel that runs for these arguments. It takes one more, last."""
        argtypes = self.argument_types(args)
        if argtypes not in self._copies:
            self.compile(argtypes)
        return self._copies[argtypes].kernel

    def as_launched(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int, stream: Any
    ) -> tuple[Any, tuple[int], tuple[Any, ...]] | None:
        match self[grid, block].launches:
            case [(blocks, numbers)]:
                return self.copy_for(args), (blocks,), (*args, numbers)
        return None

    def overload_for(self, args: Sequence[Any]) -> Any:
        """Return the code that a GPU runs for these arguments, compiling it if need be."""
        if self._has_cpu_copies:
            self._start_over()
        if self._specialized:
            return next(iter(self.overloads.values()))
        return self._cuda_call(*args)

    def check_count(self, args: Sequence[Any]) -> None:
        """Refuse too few or too many arguments, which would displace the added one."""
        if len(args) != (count := self.py_func.__code__.co_argcount):
            raise TypeError(
                f"{self.__name__} takes {counted(count, 'argument')}, "
                f"but the launch gives {len(args)}"
            )

    def check_arguments(self, args: Sequence[Any]) -> None:
        try:
            argtypes = self.argument_types(args)
        except (TypeError, ValueError) as error:
            raise DeclinedError(f"Numba cannot pass its arguments ({error}).") from None
        if argtypes not in self._copies:
            self.rewrite().check(argtypes)

    def changes(self, args: Sequence[Any]) -> list[stale.Change]:
        copy = self._copies.get(self.argument_types(args))
        return copy.rewrite.changes_since() if copy else stale.changes(self.original, [])

    def is_up_to_date(self) -> bool:
        def agree(copy: _Copy, argtypes: Argtypes) -> bool:
            own = stale.changes(self.original, stale.records(self.original, argtypes))
            return stale.is_same(tuple(copy.rewrite.changes_since()), tuple(own))

        if not self._copies:
            self.rewrite().check_not_stale()
        return all(agree(copy, argtypes) for argtypes, copy in self._copies.items())

    def _start_over(self) -> None:
        """Drop every copy, and compile the signatures that the original was given."""
        self._copies.clear()
        self._reset_overloads()
        self._has_cpu_copies, self._can_compile = False, True
        if signatures := internals.declared_signatures(self.original):
            for signature in signatures:
                self.compile(signature.args)
            internals.close_like(self, self.original)

    def _copy(self, argtypes: Argtypes) -> Any:
        if argtypes not in self._copies:
            if not self._can_compile:
                raise RuntimeError("Compilation disabled")
            rewrite = self._checked_rewrite(argtypes)
            kernel = fused_copy(rewrite.graph, unfuse)
            kernel.compile((*argtypes, NUMBERS))
            internals.close_like(kernel, self.original)
            self._copies[argtypes] = _Copy(kernel, rewrite)
        return self._copies[argtypes].kernel

    def _checked_rewrite(self, argtypes: Argtypes) -> Rewrite:
        if internals.has_disk_cache(self.original) and not cpu.is_on():
            self.original.compile(argtypes)  # What it computes may have been settled long ago.
        rewrite = self.rewrite()
        try:
            rewrite.check(argtypes, compiled_code=not cpu.is_on())
        except DoesNotCompileError as error:
            reason = error
        else:
            return rewrite
        self.original.compile(argtypes)  # Raise Numba's own error, if the kernel has one.
        raise reason

    def _configured(self, *given: Any) -> Configuration:
        return _DispatcherConfiguration(self, *given)


class _DispatcherConfiguration(Configuration):
    dispatcher: FusedDispatcher

    def run(self, args: tuple[Any, ...]) -> None:
        kernel = self.dispatcher
        if cpu.is_on():
            self._run_on_engine(args)
            return
        if len(args) != self._count:
            kernel.check_count(args)
        for added, grid, block, stream in self._physical:
            try:
                kernel.overload_for(args).launch(
                    (*args, added), grid, block, stream, self.sharedmem
                )
            except Exception as error:
                _name_block_as_written(error, added)
                raise

    @cached_property
    def _count(self) -> int:
        return int(self.dispatcher.py_func.__code__.co_argcount)

    @cached_property
    def _physical(self) -> list[tuple[ReadyArgument, Any, Any, Any]]:
        """The added argument of each launch, and its grid, block and stream as Numba has them."""
        found = []
        for blocks, numbers in self.launches:
            given = blocks, self.blockdim, self.stream, self.sharedmem
            own = CUDADispatcher.configure(self.dispatcher, *given)
            found.append((ReadyArgument(numbers), own.griddim, own.blockdim, own.stream))
        return found

    def _run_on_engine(self, args: tuple[Any, ...]) -> None:
        from gridmagic.libraries.numba.cpu import launcher

        written: Any = self.dispatcher, self.griddim
        for blocks, numbers in self.launches:
            copy, block = self.dispatcher.copy_for(args), self.blockdim
            launcher.launch(copy, (*args, numbers), (blocks, 1, 1), block, self.sharedmem, written)


def _name_block_as_written(error: Exception, added: ReadyArgument) -> None:
    def as_written(found: re.Match[str]) -> str:
        return f"ctaid={list(block_index(int(found[1]), added.numbers))[::-1]}"

    if error.args and isinstance(message := error.args[0], str):
        error.args = (_PHYSICAL_BLOCK.sub(as_written, message, count=1), *error.args[1:])
