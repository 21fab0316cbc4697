"""Hand ``blockIdx`` and ``gridDim`` down to the CUDA C++ helpers that read them.

A parameter of that name hides the built-in from a function's own text and from the macros that it
uses, but not from the functions that it calls, nor from a lambda that does not capture it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from gridmagic.languages.cuda import source as cuda_source
from gridmagic.languages.cuda.source import (
    CudaFunction,
    CudaSource,
    ancestors,
    last_name,
    text,
    tokens,
    walk,
)
from gridmagic.model.errors import DeclinedError
from gridmagic.model.splices import Splice

BUILT_INS = {"blockIdx": "const uint3 blockIdx", "gridDim": "const dim3 gridDim"}
"""Each built-in variable that fusing changes, and the parameter that hides it."""


class Helpers:
    """The functions of a source that some kernels reach, and what each must be handed."""

    def __init__(self, source: CudaSource, kernels: list[CudaFunction]) -> None:
        self._source = source
        self._kernels = kernels
        self._macros = list(macros(source))
        self._plain_names = {*BUILT_INS, *(macro.name for macro in self._macros)}
        self._candidates = [found for found in source.functions if _can_take_more(found)]
        # All that share a name are taken together, since only a compiler can tell which is meant.
        uses: dict[str, set[str]] = defaultdict(set)
        for function in self._candidates:
            uses[function.name] |= self._used(function.body) - _declared(function.parameter_list)
        for macro in self._macros:
            uses[macro.name] |= self._used(macro.tree)
        reached = _closure(set().union(*(self._used(kernel.body) for kernel in kernels)), uses)
        users: dict[str, set[str]] = defaultdict(set)
        for name in reached:
            for used in uses.get(name, ()):
                users[used].add(name)
        self._needs: dict[str, list[str]] = defaultdict(list)
        for built_in in BUILT_INS:
            for name in _closure({built_in}, users):
                self._needs[name].append(built_in)
        self.names = {found.name for found in self._candidates} & self._needs.keys()
        """The functions that gain parameters."""

    def splices(self) -> Iterator[Splice]:
        """Yield the edits to their declarations, to all calls of them, and to lambdas."""
        self._reject_namesakes()
        for shift, name, brackets in mentions(self._source, self.names):
            needed = self._needs[text(name)]
            if brackets.type == "parameter_list":
                needed = [BUILT_INS[built_in] for built_in in needed]
            yield _prepend(brackets, needed, shift)
        changed = [found for found in self._candidates if found.name in self.names]
        lambdas = {
            node
            for function in (*self._kernels, *changed)
            for node in walk(function.body)
            if node.type == "lambda_expression"
        }
        for node in lambdas:
            captures, needed = node.children[0], self._needed_by(node)
            if needed and all(c.type != "lambda_default_capture" for c in captures.children):
                yield _prepend(captures, needed)

    def _used(self, node: Node) -> set[str]:
        """Return the built-ins, macros and called functions that are named below a node."""
        words = {text(token) for token in tokens(node)} & self._plain_names
        return words | {text(name) for name, _ in _calls_and_declarations(node)}

    def _needed_by(self, node: Node) -> list[str]:
        needed = {need for name in self._used(node) for need in self._needs.get(name, ())}
        return [built_in for built_in in BUILT_INS if built_in in needed]

    def _reject_namesakes(self) -> None:
        """Decline if a call might hand a helper the user's own variable called ``blockIdx``."""
        for root in (self._source.root, *(macro.tree for macro in self._macros)):
            for name in filter(_is_declared, tokens(root)):
                owner = next((n for n in ancestors(name) if n.type == "function_definition"), None)
                if owner is None and any(n.type == "parameter_list" for n in ancestors(name)):
                    continue  # A prototype.
                scope = owner if owner and root is self._source.root else self._source.root
                passed_on = self._used(scope) - BUILT_INS.keys()
                if self.names and any(text(name) in self._needs.get(n, ()) for n in passed_on):
                    raise DeclinedError(
                        f"it declares a {text(name)} of its own, and calls a function that reads "
                        "the built-in one. Rename that variable."
                    )


def mentions(source: CudaSource, names: set[str]) -> Iterator[tuple[int, Node, Node]]:
    """Yield each call and declaration of these functions, in macros too.

    Each is a shift to add to its offsets, its name, and its bracketed list.
    """
    for shift, root in [(0, source.root), *((m.shift, m.tree) for m in macros(source))]:
        for name, brackets in _calls_and_declarations(root):
            if text(name) in names:
                yield shift, name, brackets


class Macro(NamedTuple):
    """A ``#define``."""

    name: str
    tree: Node
    """Its replacement text, parsed as if it were a statement."""
    shift: int
    """What to add to an offset in ``tree`` to get one in the source."""


def macros(source: CudaSource) -> Iterator[Macro]:
    """Yield every ``#define`` that has a replacement text."""
    for node in walk(source.root):
        if node.type in ("preproc_def", "preproc_function_def") and (
            value := node.child_by_field_name("value")
        ):
            tree = cuda_source.CudaSource(b"{%s;}" % value.text).root
            yield Macro(text(node.children[1]), tree, value.start_byte - 1)


def _calls_and_declarations(root: Node) -> Iterator[tuple[Node, Node]]:
    for node in walk(root):
        if node.type in ("call_expression", "function_declarator"):
            if node.children[1].type == "kernel_call_syntax":
                continue  # A kernel launched from the device has a grid of its own.
            callee, brackets = node.children[0], node.child_by_field_name("arguments")
            if brackets := brackets or node.child_by_field_name("parameters"):
                yield last_name(callee), brackets


def _can_take_more(function: CudaFunction) -> bool:
    """Whether it is called by its name: no kernel, operator, constructor or destructor."""
    return (
        function.name_node.type.endswith("identifier")
        and function.node.child_by_field_name("type") is not None
        and all(text(node) != "__global__" for node in function.node.children[:-1])
    )


def _is_declared(token: Node) -> bool:
    """Whether a token is the name in a declaration of something called as a built-in is."""
    parent = token.parent
    return (
        text(token) in BUILT_INS
        and parent is not None
        and parent.type.endswith(("declarator", "declaration", "capture_initializer", "range_loop"))
        and token not in (parent.child_by_field_name(field) for field in ("value", "right"))
    )


def _declared(node: Node) -> set[str]:
    return {text(token) for token in tokens(node) if _is_declared(token)}


def _closure(names: set[str], uses: dict[str, set[str]]) -> set[str]:
    found, waiting = set(names), list(names)
    while waiting:
        fresh = uses.get(waiting.pop(), set()) - found
        found |= fresh
        waiting += fresh
    return found


def _prepend(brackets: Node, items: Iterable[str], shift: int = 0) -> Splice:
    """Put items at the front of a bracketed list."""
    start, inside = brackets.start_byte + 1 + shift, tokens(brackets)[1:-1]
    if [text(token) for token in inside] in ([], ["void"]):
        return Splice(start, brackets.end_byte - 1 + shift, ", ".join(items))
    gap = "" if text(brackets)[1].isspace() else " "
    return Splice(start, start, ", ".join(items) + "," + gap)
