"""A kernel's text as it stands in a cell, and the edits to that cell that change it."""

from __future__ import annotations

import ast
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from types import FunctionType

from gridmagic.fixes.definitions import definition_of
from gridmagic.fixes.imports import with_aliases
from gridmagic.languages.cuda import outline as cuda_outline
from gridmagic.languages.cuda import source as cuda_source
from gridmagic.languages.outline import Grammar, Kind, Part
from gridmagic.languages.python import outline as python_outline
from gridmagic.languages.python import source as python_source
from gridmagic.languages.python import syntax as cell_syntax
from gridmagic.languages.python.syntax import Syntax, indentation
from gridmagic.model.cells import Cell, CellSpan, Notebook
from gridmagic.model.fix import Edit
from gridmagic.model.kernel import Kernel
from gridmagic.model.splices import Splice, spliced

_WAITS = re.compile(r"sync|shfl|vote|ballot")
"""In the name of every barrier and of every operation that a warp does together."""
_VARIABLE = re.compile(r"__(?:constant|device|managed)__[^(;{]*[;{]")


class KernelText(ABC):
    """Offsets are into ``text``, which is the cell for Python and the string for CUDA C++."""

    grammar: Grammar
    has_state = False
    """Whether a kernel built anew from this text would lack something that was set on this one."""

    def __init__(self, cell: Cell, text: str, body: Part, first_line: int) -> None:
        """``first_line`` is the number that the compiler gives the first line of ``text``."""
        self.cell, self.text, self.body, self._first_line = cell, text, body, first_line

    @property
    @abstractmethod
    def waits(self) -> bool:
        """Whether its threads may wait for each other, so that none may leave early."""

    @abstractmethod
    def changed(self, splices: Sequence[Splice]) -> tuple[Edit, FunctionType | str] | None:
        """Return the edit to the cell and the kernel's new body, if the change can be made."""

    @abstractmethod
    def span(self, part: Part) -> CellSpan | None:
        """Return where a part stands in the cell."""

    def spell(self, template: str, modules: Mapping[str, str]) -> str | None:
        """Write a piece of code with the names that the kernel knows its modules by."""
        return template

    def of(self, part: Part) -> str:
        return self.text[part.start : part.end]

    def at_line(self, line: int, *kinds: Kind) -> list[Part]:
        """Return the parts of these kinds that reach into a line."""
        return [
            part
            for part in self.body.find(*kinds)
            if self._line(part.start) <= line <= self._line(part.end)
        ]

    def indent(self, part: Part) -> str | None:
        """Return the white space before a part; ``None`` if it does not start its line."""
        before = self.text[self.text.rfind("\n", 0, part.start) + 1 : part.start]
        return None if before.strip() else before

    def code(self, template: str, beside: Part, **fields: str) -> str:
        """Fill in one of the grammar's templates, laid out as a statement that stands beside it."""
        indent = self.indent(beside) or ""
        step = "\t" if "\t" in indent else " " * self._step()
        return template.replace("\n", self._newline).format(indent=indent, step=step, **fields)

    def insert_before(self, statement: Part, code: str) -> Splice:
        indent = self.indent(statement)
        gap = self._separator if indent is None else self._newline + indent
        return Splice(statement.start, statement.start, code + gap)

    def insert_after(self, statement: Part, code: str) -> Splice:
        """Add a statement below another, and below the comment that ends its line."""
        indent = self.indent(statement)
        rest = re.compile(r"[ \t]*(?:(?://|#)[^\r\n]*)?(?=\r?\n|\Z)").match(
            self.text, statement.end
        )
        if indent is None or rest is None:
            return Splice(statement.end, statement.end, self._separator + code)
        return Splice(rest.end(), rest.end(), self._newline + indent + code)

    def remove(self, statement: Part) -> Splice:
        start = len(self.text[: statement.start].rstrip())
        alone = not re.search(r"#|//", self.text[self.text.rfind("\n", 0, start) + 1 : start])
        return Splice(start if alone else statement.start, statement.end, "")

    @property
    def _newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    @property
    def _separator(self) -> str:
        """What parts two statements on one line."""
        return " " if self.grammar.end else "; "

    def _step(self) -> int:
        """Return the width of one level of indentation, as the kernel's body has it."""
        first = self.body.parts[0]
        above = self.text[: first.start].rstrip().rpartition("\n")[2]
        width = len(self.indent(first) or "") - len(indentation(above))
        return width if width > 0 else 4

    def _line(self, offset: int) -> int:
        return self._first_line + self.text.count("\n", 0, offset)


def kernel_text(kernel: Kernel, notebook: Notebook) -> KernelText | None:
    """Find a kernel's text in the notebook."""
    body = kernel.body()
    if isinstance(body, str):
        return _CudaText.find(body, kernel.name, notebook)
    return body and _PythonText.find(body, notebook)


class _PythonText(KernelText):
    grammar = python_outline.GRAMMAR

    def __init__(
        self, cell: Cell, syntax: Syntax, definition: ast.FunctionDef, source: python_source.Source
    ) -> None:
        body = python_outline.outline(definition, syntax, source)
        super().__init__(cell, cell.text, body, 1 + source.tree.lineno - definition.lineno)
        self._source, self._start = source, python_source.first_line(definition)

    @classmethod
    def find(cls, function: FunctionType, notebook: Notebook) -> KernelText | None:
        try:
            source = python_source.read(function)
        except python_source.NoSourceError:
            return None
        by_name = definition_of(function.__name__, notebook)
        wanted = _shape(source.tree)
        for cell in (by_name and by_name.cell, notebook.cell_of(function.__code__.co_filename)):
            if cell and (syntax := cell_syntax.read(cell.text)):
                found = [
                    node
                    for node in ast.walk(syntax.tree)
                    if isinstance(node, ast.FunctionDef) and _shape(node) == wanted
                ]
                if len(found) == 1:
                    return cls(cell, syntax, found[0], source)
        return None

    @property
    def waits(self) -> bool:
        return _waits(self._source, set())

    def changed(self, splices: Sequence[Splice]) -> tuple[Edit, FunctionType | str] | None:
        edit, original = Edit(self.cell, tuple(splices)), self._source.function
        if (syntax := cell_syntax.read(edit.after)) is None:
            return None
        module = python_source.compiled(syntax.python, f"fixed {original.__name__}")
        code = next(
            code
            for code in python_source.nested_code(module)
            if (code.co_name, code.co_firstlineno) == (original.__code__.co_name, self._start)
        )
        cells = python_source.cells_of(original)
        closure = tuple(cells[name] for name in code.co_freevars)
        function = FunctionType(code, original.__globals__, None, original.__defaults__, closure)
        return edit, function

    def span(self, part: Part) -> CellSpan | None:
        return CellSpan(self.cell, part.start, part.end)

    def spell(self, template: str, modules: Mapping[str, str]) -> str | None:
        spelt, missing = with_aliases(template, modules, self._source.function.__globals__)
        return None if missing else spelt


class _CudaText(KernelText):
    grammar = cuda_outline.GRAMMAR

    def __init__(self, cell: Cell, code: str, body: Part, literal: tuple[int, int]) -> None:
        super().__init__(cell, code, body, 1)
        self._literal = literal
        self.has_state = bool(_VARIABLE.search(code))

    @classmethod
    def find(cls, code: str, name: str, notebook: Notebook) -> KernelText | None:
        source = cuda_source.parse(code)
        if (function := source.kernel(name)) is None:
            return None
        for cell in reversed(notebook.history()):
            syntax = cell_syntax.read(cell.text) if function.name in cell.text else None
            if syntax and (literals := _literals(syntax, code)):
                body = cuda_outline.outline(function, source)
                return cls(cell, code, body, literals[0]) if len(literals) == 1 else None
        return None

    @property
    def waits(self) -> bool:
        return bool(_WAITS.search(self.text))

    def changed(self, splices: Sequence[Splice]) -> tuple[Edit, FunctionType | str] | None:
        code, moved = spliced(self.text, splices), []
        newline = "\r\n" if "\r\n" in self.cell.text else "\n"
        for start, end, new in splices:
            if (span := self._in_cell(start, end)) is None:
                return None
            moved.append(Splice(span.start, span.end, new.replace("\n", newline)))
        edit = Edit(self.cell, tuple(moved))
        syntax = cell_syntax.read(edit.after)
        return (edit, code) if syntax and _literals(syntax, code) else None

    def span(self, part: Part) -> CellSpan | None:
        return self._in_cell(part.start, part.end)

    def _in_cell(self, start: int, end: int) -> CellSpan | None:
        first, last = self._offset_in_cell(start), self._offset_in_cell(end)
        return None if first is None or last is None else CellSpan(self.cell, first, last)

    def _offset_in_cell(self, offset: int) -> int | None:
        """Find a place by its line's text, since escapes and line endings shift what follows."""
        start = self.text.rfind("\n", 0, offset) + 1
        pattern = re.compile(re.escape(self.text[start:].partition("\n")[0]))
        in_code = [match.start() for match in pattern.finditer(self.text)]
        in_cell = [match.start() for match in pattern.finditer(self.cell.text, *self._literal)]
        if len(in_code) != len(in_cell) or start not in in_code:
            return None
        return in_cell[in_code.index(start)] + offset - start


def _literals(syntax: Syntax, value: str) -> list[tuple[int, int]]:
    constants = (node for node in ast.walk(syntax.tree) if isinstance(node, ast.Constant))
    return [syntax.span(node) for node in constants if node.value == value]


def _shape(definition: ast.FunctionDef) -> str:
    """Describe a function's code, less its decorators and the white space in its docstring."""
    parts = (definition.args, *definition.body)
    return re.sub(r"\s|\\[nt]", "", definition.name + "".join(map(ast.dump, parts)))


def _waits(source: python_source.Source, seen: set[object]) -> bool:
    seen.add(source.function)
    for call in (node for node in source.walk() if isinstance(node, ast.Call)):
        callee = getattr(source.resolve(call.func), "__wrapped__", None)
        if _WAITS.search(source.cuda_name(call.func) or ast.unparse(call.func)):
            return True
        if isinstance(callee, FunctionType) and callee not in seen:
            try:
                if _waits(python_source.read(callee), seen):
                    return True
            except python_source.NoSourceError:
                return True
    return False
