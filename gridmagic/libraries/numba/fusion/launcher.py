"""The rewriter for Numba kernels."""

from __future__ import annotations

from typing import Any

from numba import typeof

from gridmagic.libraries.fused.grid import fused_launches
from gridmagic.libraries.numba import simulation
from gridmagic.libraries.numba.fusion import template
from gridmagic.libraries.numba.fusion.copy import Copy, declared_signatures, is_device_function
from gridmagic.libraries.numba.fusion.graph import CallGraph
from gridmagic.libraries.numba.fusion.stale import check_not_stale, is_stale
from gridmagic.libraries.numba.fusion.verify import Verifier
from gridmagic.model.call import Call
from gridmagic.model.errors import DeclinedError
from gridmagic.model.kernel import Fused

SAMPLE_ARGUMENT = fused_launches(1)[0][1]  # type: ignore[no-untyped-call]
"""A value of the argument that a launcher adds."""

# What is known of a kernel is kept in its own attributes, so that the two are freed together.
_FUSION = "_gridmagic_fusion"


def fuse(kernel: Any, call: Call | None) -> Fused:
    """Return a fused copy of a kernel. Each signature is verified before it is compiled."""
    fusion = _fusion_of(kernel)
    if call:
        if not fusion.launcher.overloads:
            check_not_stale(fusion.graph)
        fusion.verify_for(call.args)
    return fusion.launcher  # type: ignore[no-any-return]


class _Fusion:
    """A kernel's verified call graph, and the launcher that is built from it."""

    def __init__(self, kernel: Any) -> None:
        if is_device_function(kernel):
            raise DeclinedError(f"{kernel.__name__} is a device function; fuse its kernel.")
        _check_extensions(kernel)
        self.graph = CallGraph(kernel)
        check_not_stale(self.graph)
        self._verifier = Verifier(self.graph)
        self._copy = Copy(self.graph, template.unfuse)
        self.launcher = template.fused_kernel(self._copy.kernel, kernel)  # type: ignore[no-untyped-call]
        if not simulation.made(kernel):
            self._verify_before_compiling()
        self._copy.fix_signatures(self.graph.kernel)

    def is_current(self) -> bool:
        """Whether the copy still computes what the original would if it were launched now."""
        if not self.graph.is_current():
            return False
        return not is_stale(self._copy.functions()) or is_stale(self.graph.rewritten)

    def verify_for(self, args: Any) -> None:
        if not self._verifier.has_compiler:
            return
        signatures = [signature.args for signature in declared_signatures(self.launcher)]
        try:
            types = signatures or [tuple(map(self.launcher.typeof_pyval, (*args, SAMPLE_ARGUMENT)))]
        except (TypeError, ValueError) as error:
            raise DeclinedError(f"Numba has no type for an argument ({error}).") from None
        for argument_types in types:
            self._verifier.verify(argument_types)

    def _verify_before_compiling(self) -> None:
        launcher, kind = self.launcher, type(self.launcher)

        def compile_verified(argument_types: tuple[Any, ...]) -> Any:
            check_not_stale(self.graph, functions=False)
            self._verifier.verify(argument_types)
            return kind.compile(launcher, argument_types)

        def specialize_verified(*args: Any) -> Any:
            self.verify_for(args)
            return kind.specialize(launcher, *args)

        launcher.compile, launcher.specialize = compile_verified, specialize_verified


def _fusion_of(kernel: Any) -> _Fusion:
    fusion: _Fusion | None = vars(kernel).get(_FUSION)
    if fusion is None or not fusion.is_current():
        fusion = vars(kernel)[_FUSION] = _Fusion(kernel)
    return fusion


def _check_extensions(kernel: Any) -> None:
    """Decline a kernel whose argument extensions would also convert the added argument."""
    for extension in kernel.extensions or ():
        for value in (SAMPLE_ARGUMENT, *SAMPLE_ARGUMENT):  # Numba passes a tuple member by member.
            kind = typeof(value)
            new_kind, new_value = extension.prepare_args(kind, value, stream=0, retr=[])
            if new_kind != kind or new_value is not value:
                raise DeclinedError(
                    f"its extension {type(extension).__name__} would convert the tuple of int32 "
                    "that fusing adds to its arguments. Let it pass other types unchanged."
                )
