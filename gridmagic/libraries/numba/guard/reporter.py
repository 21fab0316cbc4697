"""The functions that a guarded Numba kernel calls at a bad index, and what their reports mean."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from gridmagic.engine.strays import Stray
from gridmagic.languages.ptx.guard import record
from gridmagic.model.dimensions import Dim3
from gridmagic.model.finding import Culprit

WORD = ir.IntType(64)
_GLOBAL_SPACE = 1


@dataclass(frozen=True)
class Subscript:
    """A subscript in the source. It reports its integers, and then the array's shape."""

    file: str
    line: int
    array: str
    flat: bool
    ndim: int
    signed: Mapping[int, bool]
    """For each axis that is given an integer, whether its type has a sign."""

    def stray(self, numbers: Sequence[int], block: Dim3, thread: Dim3) -> Stray:
        given = {
            axis: number if signed else number % 2**64
            for (axis, signed), number in zip(self.signed.items(), numbers, strict=False)
        }
        index = tuple(map(given.get, range(self.ndim)))
        culprit = Culprit(block, thread, self.file, self.line, index)
        return Stray(self.array, tuple(numbers[len(given) :]), culprit, self.flat)


class Reporter:
    """Collects the sites of one guarded kernel, and builds the module that they report through."""

    def __init__(self, carries_on: bool) -> None:
        self.carries_on = carries_on
        """Whether a thread goes on after a bad index, which is slower than ending it."""
        self.layout = record.RecordLayout()
        self.sites: list[tuple[record.Slot, Subscript]] = []
        self.gaps: list[str] = []
        """The accesses that are not tested."""
        self.dynamic: set[str] = set()
        """The names of the arrays that are declared as dynamic shared memory."""

    def report(self, builder: Any, site: Subscript, numbers: Sequence[Any]) -> None:
        slot = self.layout.slot(len(numbers))
        self.sites.append((slot, site))
        function = _declared(builder.module, f"report_{slot.count}", 1 + slot.count)
        builder.call(function, [WORD(slot.offset), *numbers])

    def lose_patience(self, builder: Any) -> None:
        builder.call(_declared(builder.module, "lose_patience", 0), [])

    def end_thread(self, builder: Any) -> None:
        _assemble(builder, "exit;", [])
        builder.unreachable()

    def spare(self, builder: Any, size: int) -> Any:
        """Return a pointer to zeros, which stand in for a record that does not exist."""
        name = builder.module.get_unique_name("gridmagic_spare")
        variable = _zeros(builder.module, name, size)
        variable.linkage = "internal"
        return builder.addrspacecast(variable, variable.value_type.as_pointer())

    def define_in(self, module: Any) -> None:
        """Put the record, and the functions that write it, in a module of their own."""
        variable = _zeros(module, record.SYMBOL, self.layout.size)
        _keep(module, variable)
        for count in sorted({slot.count for slot, _ in self.sites}):
            builder = _defined(module, f"report_{count}", 1 + count)
            offset, *numbers = builder.function.args
            slot = builder.add(builder.ptrtoint(variable, WORD), offset)
            registers = [f"${position + 1}" for position in range(count)]
            _assemble(builder, record.reporting("$0", registers), [slot, *numbers])
            builder.ret_void()
        builder = _defined(module, "lose_patience", 0)
        _assemble(builder, record.losing_patience("$0"), [builder.ptrtoint(variable, WORD)])
        builder.ret_void()


def _declared(module: Any, name: str, parameters: int) -> Any:
    name = f"gridmagic_{name}"
    if name not in module.globals:
        function = ir.Function(module, ir.FunctionType(ir.VoidType(), [WORD] * parameters), name)
        for attribute in ("noinline", "cold", "nounwind"):
            function.attributes.add(attribute)
    return module.globals[name]


def _defined(module: Any, name: str, parameters: int) -> Any:
    return ir.IRBuilder(_declared(module, name, parameters).append_basic_block())


def _zeros(module: Any, name: str, size: int) -> Any:
    variable = ir.GlobalVariable(module, ir.ArrayType(ir.IntType(8), size), name, _GLOBAL_SPACE)
    variable.initializer, variable.align = ir.Constant(variable.value_type, None), 16
    return variable


def _keep(module: Any, variable: Any) -> None:
    """Keep a variable for the host to find, even if the compiler proves every test needless."""
    pointer = ir.IntType(8).as_pointer()
    cast = ir.FormattedConstant(
        pointer, f"addrspacecast ({variable.type} {variable.get_reference()} to {pointer})"
    )
    used = ir.GlobalVariable(module, ir.ArrayType(pointer, 1), "llvm.used")
    used.linkage, used.section = "appending", "llvm.metadata"
    used.initializer = ir.Constant(used.value_type, [cast])


def _assemble(builder: Any, ptx: str, words: Sequence[Any]) -> None:
    signature = ir.FunctionType(ir.VoidType(), [WORD] * len(words))
    quoted = ptx.replace('"', r"\22")  # llvmlite does not escape it.
    builder.asm(signature, quoted, ",".join("l" * len(words)), words, side_effect=True)
