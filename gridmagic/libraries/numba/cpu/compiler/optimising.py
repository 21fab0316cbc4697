"""Optimise a function only as far as its length allows, so that compile time stays linear.

Every index check adds basic blocks, and most of LLVM's passes take time that grows with the square
of their number.
"""

from __future__ import annotations

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary

FULLY_OPTIMISED_BLOCKS = 400
"""Up to this many, all passes run. A line with three subscripts makes about 20."""
OPTIMISED_BLOCKS = 5_000
"""Up to this many, variables are moved into registers, which is most of the gain."""
BLOCKS_PER_PAUSE = 25
"""What a place where a thread resumes counts as, since every live variable merges there."""


class SparingLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Holds one function's code, and the constant arrays that the code points to."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.constants: list[object] = []

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if _length(function) > OPTIMISED_BLOCKS:  # This selects the quick code generator too.
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout  # The module's passes include these.

    def _optimize_final_module(self) -> None:
        longest = max(map(_length, self._final_module.functions))
        if longest <= FULLY_OPTIMISED_BLOCKS:
            super()._optimize_final_module()
        elif longest <= OPTIMISED_BLOCKS:
            self._promote_variables(self._final_module)

    def _promote_variables(self, module: Any) -> None:
        if hasattr(binding, "create_module_pass_manager"):  # llvmlite 0.44
            passes = binding.create_module_pass_manager()
            simplify, builder = passes.add_cfg_simplification_pass, []
        else:
            passes = binding.create_new_module_pass_manager()
            simplify, builder = passes.add_simplify_cfg_pass, [self._codegen._pass_builder()]
        simplify()
        passes.add_sroa_pass()
        simplify()
        passes.run(module, *builder)


def _length(function: Any) -> int:
    names = (block.name for block in function.blocks)
    return sum(BLOCKS_PER_PAUSE if name.startswith("restore") else 1 for name in names)
