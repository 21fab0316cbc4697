"""Read CUDA C++ as it is written, before the preprocessor.

A macro can hide anything, so what is found here is a reading and not a proof. Offsets count
bytes of UTF-8.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import tree_sitter_cuda
from tree_sitter import Language, Node, Parser

_LANGUAGE = Language(tree_sitter_cuda.language())
# The grammar lacks these attributes, and takes each for the name of the function.
_UNKNOWN_ATTRIBUTE = re.compile(rb"\b__(?:cluster_dims|maxnreg|block_size)__(?=\s*\()")
_ATTRIBUTE_MACRO = re.compile(rb"(?<=__global__)\s+[A-Z]\w*\s*\([^()]*\)(?=\s+void\b)")


@lru_cache(maxsize=64)
def parse(code: str) -> CudaSource:
    """Parse a translation unit. This never fails: what is not understood becomes error nodes."""
    return CudaSource(code.encode())


class CudaSource:
    """A parsed translation unit."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        known = _UNKNOWN_ATTRIBUTE.sub(lambda found: b"alignas".ljust(len(found[0])), data)
        known = _ATTRIBUTE_MACRO.sub(lambda found: re.sub(rb"\S", b" ", found[0]), known)
        self.root = Parser(_LANGUAGE).parse(known).root_node

    @cached_property
    def functions(self) -> tuple[CudaFunction, ...]:
        """Every function definition in order: kernels, helpers and members."""
        nodes = (node for node in walk(self.root) if node.type == "function_definition")
        return tuple(
            CudaFunction(node, found) for node in nodes if (found := function_declarator(node))
        )

    def definitions(self, name: str) -> list[CudaFunction]:
        """Return what may define the kernel that has this symbol or name expression.

        There are several for overloads, explicit specialisations and branches of an ``#if``, and
        none for a kernel that a macro or a header defines.
        """
        *scope, last = qualified_name(name)
        named = [found for found in self.functions if found.name == last and not found.is_member]
        return [found for found in named if list(found.scope) == scope] or named

    def kernel(self, name: str) -> CudaFunction | None:
        """Return the definition of a kernel, if there is exactly one."""
        found = self.definitions(name)
        return found[0] if len(found) == 1 else None

    def surely_lacks(self, name: str) -> bool:
        """Whether the text alone shows that no compiler would give a kernel this symbol."""
        if (
            not name.isidentifier()
            or name.startswith("_Z")
            or re.search(rb"##|#\s*include", self.data)
        ):
            return False
        return name.encode() not in re.findall(rb"\w+", self.data) or b'"C"' not in self.data

    def why_missing(self, name: str) -> str:
        """Say why the compiled source has no kernel by this name, and what to do about it."""
        kernels = {each.name: each for each in self.functions if each.is_kernel}
        if found := kernels.get(name):
            if found.template:
                return (
                    f"`{name}` is a template: name an instance in name_expressions, and get that."
                )
            return (
                f"`{name}` has another name once it is compiled as C++. "
                'Write extern "C" before its __global__.'
            )
        if any(each.name == name for each in self.functions):
            return f"`{name}` is no kernel: declare it __global__."
        close = difflib.get_close_matches(name, kernels, 1)
        known = f" It has {', '.join(f'`{each}`' for each in kernels)}." if kernels else ""
        hint = f" Is `{close[0]}` meant?" if close else known
        return f"The source has no kernel named `{name}`.{hint}"


@dataclass(frozen=True)
class CudaFunction:
    """A function definition."""

    node: Node
    declarator: Node

    @property
    def name_node(self) -> Node:
        """The bare name, without scope or template arguments."""
        return last_name(self.declarator.children[0])

    @property
    def name(self) -> str:
        return text(self.name_node)

    @property
    def scope(self) -> tuple[str, ...]:
        """The names of the namespaces around it, outermost first."""
        spaces = [node for node in ancestors(self.node) if node.type == "namespace_definition"]
        names = filter(None, (space.child_by_field_name("name") for space in reversed(spaces)))
        return tuple(part.strip() for name in names for part in text(name).split("::"))

    @property
    def is_kernel(self) -> bool:
        return b"__global__" in (self.node.text or b"").partition(b"{")[0]

    @property
    def is_member(self) -> bool:
        return any(node.type == "field_declaration_list" for node in ancestors(self.node))

    @property
    def body(self) -> Node:
        return self.node.children[-1]

    @property
    def template(self) -> Node | None:
        """The ``<...>`` after ``template``, if it is one."""
        parent = self.node.parent
        is_template = parent is not None and parent.type == "template_declaration"
        return parent.child_by_field_name("parameters") if parent and is_template else None

    @property
    def parameter_list(self) -> Node:
        return next(node for node in self.declarator.children if node.type == "parameter_list")

    @cached_property
    def parameters(self) -> tuple[WrittenParameter, ...]:
        """The parameters as written; see :attr:`plain_parameters`."""
        return parameters(self.parameter_list)

    @property
    def plain_parameters(self) -> bool:
        """Whether each of :attr:`parameters` is surely one parameter: no pack, macro or ``#if``."""
        return not self.parameter_list.has_error and all(
            found.name and not found.is_pack for found in self.parameters
        )


@dataclass(frozen=True)
class WrittenParameter:
    """A parameter of a function or of a template."""

    nodes: tuple[Node, ...]
    """What stands between two commas: one node, unless a macro confused the parser."""

    @cached_property
    def name_node(self) -> Node | None:
        first = self.nodes[0]
        if len(self.nodes) > 1 or first.has_error:
            return next((t for t in self._tokens[:0:-1] if t.type.endswith("identifier")), None)
        if "type_parameter" in first.type:
            return next((t for t in self._tokens if t.type == "type_identifier"), None)
        node = first.child_by_field_name("declarator")
        while node is not None and node.type != "identifier":
            node = _inner_declarator(node)
        return node

    @property
    def name(self) -> str | None:
        return text(self.name_node) if self.name_node else None

    @property
    def type(self) -> str:
        """The type without qualifiers or stars: ``unsigned int``, ``complex<float>``, ``T``."""
        node = self.nodes[0].child_by_field_name("type")
        return " ".join(text(node).split()) if node else ""

    @property
    def pointers(self) -> int:
        """How many levels of ``*`` or ``[]`` it has."""
        node, levels = self.nodes[0].child_by_field_name("declarator"), 0
        while node is not None:
            levels += node.type.endswith(("pointer_declarator", "array_declarator"))
            node = _inner_declarator(node)
        return levels

    @property
    def is_pack(self) -> bool:
        return "variadic" in self.nodes[0].type

    @property
    def _tokens(self) -> list[Node]:
        """Its tokens, up to the default value if it has one."""
        found = [token for node in self.nodes for token in tokens(node)]
        return found[: next((i for i, t in enumerate(found) if t.type == "="), len(found))]


def parameters(brackets: Node) -> tuple[WrittenParameter, ...]:
    """Split the parameter list of a function or of a template at its commas."""
    groups: list[list[Node]] = [[]]
    for node in brackets.children[1:-1]:
        if node.type == ",":
            groups.append([])
        elif node.type != "comment":
            groups[-1].append(node)
    if [text(node) for group in groups for node in group] == ["void"]:
        return ()
    return tuple(WrittenParameter(tuple(group)) for group in groups if group)


def qualified_name(name: str) -> tuple[str, ...]:
    """Return ``("ns", "k")`` for the name expression ``ns::k<float>``, or for its symbol."""
    mangled = re.match(r"_Z(N?)L?", name)
    if not mangled:
        return tuple(re.findall(r"\w+", name.partition("<")[0])) or (name,)
    # The Itanium ABI writes each part as its length and its letters, and N opens a nested name.
    parts: list[str] = []
    rest = name[mangled.end() :]
    while (length := re.match(r"\d+", rest)) and (mangled[1] or not parts):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:].removeprefix("L")
    return tuple(part for part in parts if not part.startswith("_GLOBAL__N")) or (name,)


def function_declarator(declaration: Node) -> Node | None:
    """Return the name and parameter list of the function that a node declares or defines."""
    node = declaration.child_by_field_name("declarator")
    while node is not None and node.type != "function_declarator":
        node = _inner_declarator(node)
    return node


def last_name(node: Node) -> Node:
    """Return the ``f`` of ``ns::f<int>`` or of ``object.f``."""
    while inner := node.child_by_field_name("name") or node.child_by_field_name("field"):
        node = inner
    return node


def walk(node: Node) -> Iterator[Node]:
    """Yield a node and all below it, in the order of the text."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack.extend(reversed(node.children))


def tokens(node: Node) -> list[Node]:
    """Return the leaves below a node, less comments and what the parser had to make up."""
    leaves = (leaf for leaf in walk(node) if not leaf.child_count)
    return [leaf for leaf in leaves if leaf.type != "comment" and not leaf.is_missing]


def ancestors(node: Node) -> Iterator[Node]:
    """Yield the nodes around a node, innermost first."""
    while node.parent is not None:
        yield (node := node.parent)


def text(node: Node) -> str:
    return (node.text or b"").decode()


def _inner_declarator(node: Node) -> Node | None:
    inner = (child for child in node.children if child.type.endswith(("declarator", "identifier")))
    if node.type in ("reference_declarator", "parenthesized_declarator", "variadic_declarator"):
        return next(inner, None)  # The grammar gives these no field name.
    return node.child_by_field_name("declarator")
