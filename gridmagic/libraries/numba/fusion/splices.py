"""The change to one Numba function's text."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from gridmagic.languages.python import source as python_source
from gridmagic.languages.python.syntax import Syntax
from gridmagic.libraries.numba.fusion.graph import PARAMETER, JitFunction, has_star
from gridmagic.model.splices import Splice, fresh_name

_PUNCTUATION = re.compile(r"[\s\\,/]+|#.*|\)")


class Splicer:
    """Rewrites a function where it stands in a text, as the node ``definition``."""

    def __init__(self, function: JitFunction, syntax: Syntax, definition: ast.FunctionDef) -> None:
        self._function = function
        self._syntax = syntax
        self._definition = definition
        self._twins = dict(zip(ast.walk(function.source.tree), ast.walk(definition), strict=True))
        self.parameter = unused_name(PARAMETER, function)

    def splices(self, unfuse: str) -> Iterator[Splice]:
        """Add the parameter, read the grid through ``unfuse``, and pass the parameter on."""
        yield self._added_parameter()
        for read in self._function.reads:
            yield self.replace(read.node, f"{unfuse}({self.parameter}).{read.attribute}")
        for call, callee in self._function.calls:
            if callee.needs_grid:
                yield self._added_argument(call, callee)

    def replace(self, node: ast.expr, text: str) -> Splice:
        """Replace a node of the function's own tree."""
        return Splice(*self._span(node), text)

    def _added_parameter(self) -> Splice:
        arguments, text = self._definition.args, self._syntax.text
        start = self._syntax.span(self._definition)[0]
        is_lambda = text.startswith("lambda", start)
        written: list[ast.arg | ast.expr] = [
            *arguments.posonlyargs,
            *arguments.args,
            *arguments.defaults,
        ]
        if not written:
            at = start + len("lambda") if is_lambda else text.index("(", start) + 1
            return Splice(at, at, f"{' ' * is_lambda}{self.parameter}=None")
        end = max(self._syntax.span(node)[1] for node in written)
        at = _past_brackets(text, end, len(text), closed=not is_lambda)
        return Splice(at, at, f", {self.parameter}=None")

    def _added_argument(self, call: ast.Call, callee: JitFunction) -> Splice:
        declared = callee.source.tree.args
        argument = self.parameter
        own = len(declared.posonlyargs) + len(declared.args)
        if call.keywords or (len(call.args) < own and not has_star(call)):
            argument = f"{unused_name(PARAMETER, callee)}={argument}"
        written: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
        end = self._span(call)[1]
        if not written:
            return Splice(end - 1, end - 1, argument)
        last = max(self._span(node)[1] for node in written)
        at = _past_brackets(self._syntax.text, last, end, closed=True)
        return Splice(at, at, f", {argument}")

    def _span(self, node: ast.expr | ast.keyword) -> tuple[int, int]:
        return self._syntax.span(self._twins[node])  # type: ignore[arg-type]


def unused_name(name: str, function: JitFunction) -> str:
    """Spell a name so that it is none that the function uses."""
    used = {
        node.id if isinstance(node, ast.Name) else python_source.bound_name(node)
        for node in ast.walk(function.source.tree)
    }
    return fresh_name(name, set(filter(None, used)))


def _past_brackets(text: str, start: int, limit: int, *, closed: bool) -> int:
    """Step over the brackets around a list's last item, but not the one that closes the list."""
    ends, position = [start], start
    while token := _PUNCTUATION.match(text, position, limit):
        position = token.end()
        if token[0] == ")":
            ends.append(position)
    return ends[-2] if closed else ends[-1]
