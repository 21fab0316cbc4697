"""A module of PTX that is loaded on the engine, with the memory of its variables."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Mapping

from gridmagic.engine.memory import Allocation
from gridmagic.engine.ptx.addresses import Layout
from gridmagic.engine.ptx.kernel import LoadedKernel
from gridmagic.engine.ptx.sources import Sources
from gridmagic.languages.ptx.parser import parse
from gridmagic.languages.ptx.syntax import BITS, Name, Number, Storage

_FORMATS = {32: "<f", 64: "<d"}


class LoadedModule:
    """Raises ``PtxSyntaxError``. ``sources`` holds the user's files by path or base name."""

    def __init__(self, ptx: str, sources: Mapping[str, str] | None = None) -> None:
        self.syntax = parse(ptx)
        self.layout, self.sources = Layout(self.syntax), Sources(self.syntax, sources or {})
        self._variables = {one.name: Allocation.new(one.size) for one in self.layout.variables}
        self._kernels: dict[str, LoadedKernel] = {}
        for storage in self.layout.variables:
            allocation = self._variables[storage.name]
            allocation.written()
            initial = b"".join(self._bytes_of(storage, value) for value in storage.initial)
            ctypes.memmove(allocation.address, initial, min(len(initial), allocation.size))

    def variable(self, symbol: str) -> Allocation:
        """Return the memory of a ``__device__`` or ``__constant__`` variable."""
        return self._variables[symbol]

    def kernel(self, symbol: str) -> LoadedKernel:
        """Raises ``LookupError`` if there is no such kernel."""
        if symbol not in self._kernels:
            function = self.syntax.definition(symbol)
            if not (function and function.is_entry):
                raise LookupError(f"the module has no kernel with the symbol {symbol}")
            self._kernels[symbol] = LoadedKernel(self, function)
        return self._kernels[symbol]

    def _bytes_of(self, storage: Storage, value: Name | Number) -> bytes:
        bits = BITS[storage.type]
        if isinstance(value, Name):
            variable = self._variables.get(value.text)
            start = variable.address if variable else self.layout.functions.get(value.text, 0)
            number = start + value.offset >> 8 * (value.byte or 0)
        elif storage.type in ("f32", "f64") and value.float_bits != bits:
            return struct.pack(_FORMATS[bits], value.as_float)
        else:
            number = value.value
        return (number % (1 << bits)).to_bytes(bits // 8, "little")
