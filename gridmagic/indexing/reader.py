"""Sum up what a symbolic run of a kernel shows about its indices."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from gridmagic.indexing.symbolic import SHAPE_KINDS, SymbolicRun
from gridmagic.indexing.syntax import (
    COOPERATION,
    SHARED,
    UNSEEN,
    UnreadableError,
    unreadable,
)
from gridmagic.model.dimensions import Dim3
from gridmagic.model.indexing import Indexing
from gridmagic.model.polynomial import Symbol


class Body:
    """A kernel's statements, translated when first needed and read once for each block shape."""

    def __init__(
        self,
        translate: Callable[[], list[ast.stmt]] = unreadable,
        parameters: Sequence[str] = (),
        flat: bool = False,
    ) -> None:
        self._translate = cache(translate)
        self._parameters = parameters
        self._flat = flat
        self.indexing = lru_cache(maxsize=64)(self._read)
        self._shape_free_axes = cache(self._find_shape_free_axes)

    def _read(self, block: Dim3) -> Indexing:
        try:
            run = self._run(block, frozenset())
            # Where blockIdx is never read, every block does what the first does.
            if blockless := run.axes_read("threadIdx") - run.axes_read("blockIdx"):
                run = self._run(block, blockless)
        except (UnreadableError, RecursionError):
            return Indexing()
        return Indexing(
            tuple(dict.fromkeys(run.accesses)),
            strided_axes=run.axes_read("gridDim"),
            blockless_axes=blockless,
            tiled_axes=frozenset(run.tiled_axes),
            escaped=frozenset(run.escaped),
            flat=self._flat,
            cooperates=not run.names.isdisjoint((COOPERATION, SHARED)),
            has_unseen_code=UNSEEN in run.names,
            shared_arrays=tuple(run.shared) if run.uses("shared") else (),
            shared_accesses=tuple(run.shared_accesses),
            shape_free_axes=self._shape_free_axes,
        )

    def _find_shape_free_axes(self) -> frozenset[int]:
        """Read the kernel with its block left open, and see where the block cancels out."""
        run = self._run(None, frozenset())
        if not run.names.isdisjoint((COOPERATION, SHARED, UNSEEN)):
            return frozenset()
        terms = {monomial for value in run.used for monomial, _ in value.terms}

        def is_free(axis: int) -> bool:
            outer, width, count = (Symbol(k, axis, axes=(axis,)) for k in SHAPE_KINDS)
            # gridDim * blockDim is the number of threads, however they are grouped.
            return all(
                outer not in term and term.count(width) == term.count(count) for term in terms
            )

        return frozenset(filter(is_free, range(3)))

    def _run(self, block: Dim3 | None, blockless: frozenset[int]) -> SymbolicRun:
        run = SymbolicRun(self._parameters, block, blockless)
        run.follow(self._translate())
        return run
