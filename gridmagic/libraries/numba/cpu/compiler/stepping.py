"""Lower a compiled function a second time, as the variant that the scheduler runs in step.

The typed IR is kept for this. Compiling the source again would read its globals again, and they
may have changed.
"""

from __future__ import annotations

import copy
from functools import cached_property
from typing import Any, NamedTuple

from numba.core import targetconfig
from numba.core.compiler_lock import global_compiler_lock

from gridmagic.engine import interrupts


class Variant(NamedTuple):
    """The parts of a compile result that a caller or the scheduler needs."""

    fndesc: Any
    library: Any
    metadata: dict[str, Any]


class Relowering:
    """What it takes to lower one function again. Make it before the first lowering starts."""

    def __init__(self, emitter: Any) -> None:
        self._emitter_class, self._func_ir = type(emitter), emitter.func_ir
        self._context, self._flags = emitter.context.subtarget(), emitter.flags
        self._library_class = type(emitter.library)
        self._fndesc = fndesc = copy.copy(emitter.fndesc)
        fndesc.calltypes = dict(fndesc.calltypes)  # Lowering changes some.
        fndesc.mangled_name += "_in_step"

    @cached_property
    def in_step(self) -> Variant:
        fndesc, context, metadata = self._fndesc, self._context, {"in_step": True}
        flags = targetconfig.ConfigStack().enter(self._flags)
        with interrupts.between_passes(), global_compiler_lock, flags:
            library = self._library_class(context.codegen(), fndesc.qualname)
            with context.push_code_library(library):
                self._emitter_class(context, library, fndesc, self._func_ir, metadata).lower()
            library.finalize()
        return Variant(fndesc, library, metadata)
