"""Write a Numba kernel and its launch as a person would fuse them."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from numba import cuda, types

from gridmagic.checks.written import launching_call
from gridmagic.languages.python import syntax as cell_syntax
from gridmagic.libraries.fused.plain import PlainRewrite
from gridmagic.libraries.numba import internals
from gridmagic.libraries.numba.frozen import frozen_by
from gridmagic.libraries.numba.fusion.graph import CallGraph, JitFunction, Read
from gridmagic.model.call import Call
from gridmagic.model.dialect import listed
from gridmagic.model.dimensions import AXES
from gridmagic.model.splices import Splice, spliced
from gridmagic.model.wording import dims

_DEFAULT_OPTIONS = {
    "fastmath": False,
    "debug": False,
    "opt": True,
    "lineinfo": False,
    "inline": "never",
    "max_registers": None,
    "launch_bounds": None,
    "shared_memory_carveout": None,
}


class _NotPlainError(Exception):
    """The text would be long, or would not mean the same where the launch stands."""


def plain_fusion(kernel: Any, call: Call) -> str | None:
    """Return the text, or ``None`` if there is no short one."""
    try:
        return _Writer(CallGraph(kernel), call).text()
    except _NotPlainError:
        return None


class _Writer:
    """Each function that reads the grid gets a new name, and the grid's sizes as parameters."""

    def __init__(self, graph: CallGraph, call: Call) -> None:
        self._graph, self._call = graph, call
        self._node = launching_call(call)
        configuration = _configuration(self._node)
        grid, self._rest = configuration[0] if configuration else None, configuration[1:]
        words = set().union(*(function.names for function in graph.rewritten))
        self._plain = plain = PlainRewrite(call, grid, words)
        self._cuda = plain.name_of(cuda, "cuda", "from numba import cuda")
        self._names = {one: plain.new_name(f"{one.name}_fused") for one in graph.rewritten}
        self._indices = [plain.new_name(f"b{axis}") for axis in AXES[: len(plain.sizes)]]
        self._sizes = ", ".join(plain.sizes)

    def text(self) -> str | None:
        definitions = "\n\n".join(map(self._definition, self._graph.rewritten))
        tree = self._graph.kernel.source.tree
        lines_before = (tree.end_lineno or 0) - tree.lineno + 2  # With one decorator.
        return self._plain.text(definitions, lines_before, self._launch())

    def _launch(self) -> str:
        call = self._call
        if self._rest:
            rest = [ast.unparse(part) for part in self._rest]
        elif int(getattr(handle := getattr(call.stream, "handle", 0), "value", handle) or 0):
            raise _NotPlainError  # A saved configuration has no name for its stream.
        else:
            rest = [dims(call.block), *([f"0, {call.shared_mem}"] if call.shared_mem else [])]
        args = map(ast.unparse, self._node.args) if self._node else call.kernel.parameter_names()
        configuration = ", ".join([self._plain.blocks, *rest])
        name = self._names[self._graph.kernel]
        return f"{name}[{configuration}]({', '.join([self._sizes, *args])})"

    def _definition(self, function: JitFunction) -> str:
        source, tree = function.source, function.source.tree
        syntax = cell_syntax.read(source.text)
        assert syntax  # The definition was found in it.
        docstring = ast.get_docstring(tree) is not None and len(tree.body) > 1
        first = tree.body[docstring]
        indent = cell_syntax.indentation(syntax.lines[first.lineno - 1])
        line_start = syntax.offset(first.lineno)
        if syntax.span(first)[0] != line_start + len(indent) or not function.name.isidentifier():
            raise _NotPlainError  # A lambda, or a body on the line of its `def`.
        self._check_names(function)

        start, end = syntax.span(tree)[0], syntax.offset((tree.end_lineno or 0) + 1)
        bracket = syntax.text.index("(", start) + 1
        head = f"def {self._names[function]}({self._passed(syntax.text, bracket)}"
        splices = [Splice(start, bracket, head), *self._calls(function, syntax)]
        splices += [Splice(*syntax.span(node), text) for node, text in self._reads(function)]
        if function.reads:
            index = self._plain.block_index(f"{self._cuda}.blockIdx.x", "//")
            line = f"{indent}{', '.join(self._indices)} = {', '.join(index)}\n"
            splices.append(Splice(line_start, line_start, line))
        margin = cell_syntax.indentation(syntax.lines[tree.lineno - 1])
        lines = cell_syntax.split_lines(spliced(syntax.text[:end], splices)[start:])
        body = (line.rstrip("\r\n").removeprefix(margin) for line in lines)
        return "\n".join([self._decorator(function), *body])

    def _check_names(self, function: JitFunction) -> None:
        """Require that the function's names mean the same where the launch stands."""
        source, scope = function.source, self._plain.scope
        outer = (path for path in frozen_by(source.function) if path.isidentifier())
        expected = {name: source.lookup(name) for name in outer} | {self._cuda: cuda}
        known = {self._cuda: cuda} | dict(scope)
        if (
            any(known.get(name, ...) is not value for name, value in expected.items())
            or self._cuda in source.bindings
            or not all(isinstance(one, ast.Constant) for one in source.tree.args.defaults)
        ):
            raise _NotPlainError

    def _calls(self, function: JitFunction, syntax: cell_syntax.Syntax) -> Iterator[Splice]:
        for call, callee in function.calls:
            if callee in self._names:
                start, end = syntax.span(call.func)
                if syntax.text[end] != "(":
                    raise _NotPlainError
                opening = f"{self._names[callee]}({self._passed(syntax.text, end + 1)}"
                yield Splice(start, end + 1, opening)

    def _passed(self, text: str, position: int) -> str:
        """Return the sizes as they go in front of what follows an opening bracket."""
        following = text[position:]
        if following.lstrip().startswith(")"):
            return self._sizes
        return self._sizes + ("," if following[0].isspace() else ", ")

    def _reads(self, function: JitFunction) -> Iterator[tuple[ast.expr, str]]:
        """Yield each expression that depends on the grid, and the text that takes its place."""
        source = function.source
        parents = {
            child: node for node in ast.walk(source.tree) for child in ast.iter_child_nodes(node)
        }
        for read in function.reads:
            if read.name in ("grid", "gridsize"):
                is_whole_value = isinstance(parents[read.node], ast.Assign)
                yield read.node, self._tuple(read) if is_whole_value else f"({self._tuple(read)})"
        for node in source.walk():
            if not isinstance(node, ast.Name | ast.Attribute) or isinstance(node.ctx, ast.Store):
                continue
            if (name := source.cuda_name(node)) not in ("blockIdx", "gridDim"):
                continue
            match parents[node]:
                case ast.Attribute(attr=axis) as member if axis in AXES:
                    yield member, self._value(name, axis)
                case ast.Assign(targets=[ast.Name(alias)]) if alias in source.aliases:
                    pass  # Its uses are replaced.
                case _:
                    raise _NotPlainError

    def _tuple(self, read: Read) -> str:
        def along(axis: str) -> str:
            width = f"{self._cuda}.blockDim.{axis}"
            if read.name == "gridsize":
                return f"{self._value('gridDim', axis)} * {width}"
            return f"{self._value('blockIdx', axis)} * {width} + {self._cuda}.threadIdx.{axis}"

        return ", ".join(map(along, AXES[: read.ndim]))

    def _value(self, name: str, axis: str) -> str:
        values = [*self._indices, "0"] if name == "blockIdx" else [*self._plain.sizes, "1"]
        return values["xyz".index(axis)]

    def _decorator(self, function: JitFunction) -> str:
        options = getattr(function.target, "targetoptions", {})
        if options.get("link") or options.get("extensions"):
            raise _NotPlainError
        signatures = [
            self._signature(one) for one in internals.declared_signatures(function.target)
        ]
        given = [repr(signatures if len(signatures) > 1 else signatures[0])] if signatures else []
        given += ["device=True"] * (function is not self._graph.kernel)
        given += [
            f"{name}={options[name]!r}"
            for name, default in _DEFAULT_OPTIONS.items()
            if options.get(name) not in (None, default) and (options[name] or default is True)
        ]
        return f"@{self._cuda}.jit" + (f"({', '.join(given)})" if given else "")

    def _signature(self, signature: Any) -> str:
        parameters = ["int64"] * len(self._indices) + [_spelt(one) for one in signature.args]
        return f"{_spelt(signature.return_type)}({', '.join(parameters)})"


def _configuration(launch: ast.Call | None) -> tuple[ast.expr, ...]:
    """Return what stands in the brackets of ``kernel[grid, block](...)``, if it is written so."""
    match launch:
        case ast.Call(func=ast.Subscript(slice=ast.Tuple(elts=given))):
            return listed(given) or ()
    return ()


def _spelt(kind: Any) -> str:
    """Write one of Numba's types as a signature has it."""
    if hasattr(kind, "layout"):
        axes = [":"] * kind.ndim
        if axes and kind.layout != "A":
            axes[0 if kind.layout == "F" else -1] = "::1"
        if axes and kind.mutable:
            return f"{_spelt(kind.dtype)}[{', '.join(axes)}]"
    name = {"none": "void", "bool": "boolean"}.get(str(kind), str(kind))
    if not hasattr(types, name):
        raise _NotPlainError
    return name
