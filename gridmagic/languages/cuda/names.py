"""What the names in a CUDA C++ kernel stand for, where the source leaves no doubt.

A name counts only if one definition gives it a meaning, and no ``#if`` stands around that.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from tree_sitter import Node

from gridmagic.languages.cuda import layouts
from gridmagic.languages.cuda import source as cuda_source
from gridmagic.languages.cuda.source import CudaFunction, CudaSource, WrittenParameter, text
from gridmagic.model.signature import NUMBERS, CType, StructLayout

_WORD = re.compile(r"\w+|::|\S")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/|\\\r?\n", re.DOTALL)
_OWN_HEADER = re.compile(rb'#\s*include\s*"')
_STRUCT = re.compile(r"(?:struct|class)\s*\w*\s*\{([^{}()#]*)\}")
_FIELD = re.compile(
    r"\s*(?P<type>\w[^*]*?)(?P<stars>[\s*]+)\w+\s*(?:\[\s*(?P<length>\w+)\s*\]\s*)?"
)
_PACKING = re.compile(rb"#\s*pragma\s+pack|__attribute__\s*\(\(\s*_*(packed|aligned)")
_NOISE = {"const", "volatile", "__restrict__", "__restrict", "__grid_constant__", "struct"}
_VECTOR = re.compile(r"(u?(char|short|int|long|longlong)|float|double|(__)?half)[1-4]|dim3|void")
_NAMESPACES = re.compile(r"^(::)?((cuda|std|thrust)::)*")
_LIBRARY_TYPES = {
    **{f"int{8 * size}_t": f"i{size}" for size in (1, 2, 4, 8)},
    **{f"uint{8 * size}_t": f"u{size}" for size in (1, 2, 4, 8)},
    **dict.fromkeys(["size_t", "uintptr_t"], "u8"),
    **dict.fromkeys(["ptrdiff_t", "intptr_t"], "i8"),
    **dict.fromkeys(["__half", "half", "float16"], "e"),
    **dict.fromkeys(["cudaTextureObject_t", "cudaSurfaceObject_t", "__nv_bfloat16"]),
    **dict.fromkeys(["cuComplex", "cuFloatComplex", "cuDoubleComplex"]),
}
_OPERATOR_FREE = (
    "init_declarator",
    "return_statement",
    "subscript_argument_list",
    "parenthesized_expression",
)
_WHOLE = ("number_literal", "identifier", "parenthesized_expression", "subscript_expression")
_HOLDER = "gridmagic_value"
"""The variable that a macro's text is parsed as the value of."""
_MAX_DEPTH = 16


class _Meaning(NamedTuple):
    kind: Literal["macro", "function macro", "alias", "constant", "class", "shared", "unsure"]
    text: str = ""
    parameters: tuple[str, ...] = ()


_UNSURE = _Meaning("unsure")


class Names:
    """The macros, typedefs, constants and template arguments that one kernel sees."""

    def __init__(
        self, source: CudaSource, function: CudaFunction, expression: str, options: Sequence[str]
    ) -> None:
        """``expression`` is the kernel's name, with its template arguments if it has any."""
        self._source, self._options = source, options
        self._meanings = dict(_definitions(source))
        for name, value in re.findall(
            r"(?:-D|--define-macro[= ])\s*(\w+)=?(\S*)", " ".join(options)
        ):
            clash = name in self._meanings
            self._meanings[name] = _UNSURE if clash else _Meaning("macro", value or "1")
        if function.template:
            given = _template_arguments(expression)
            for parameter in cuda_source.parameters(function.template):
                argument = next(given, None)
                known = argument is not None and not parameter.is_pack
                self._meanings[parameter.name or ""] = (
                    _Meaning("macro", argument or "") if known else _UNSURE
                )
        self._meanings |= dict.fromkeys(_local_types(function), _UNSURE)

    def type_of_parameter(self, parameter: WrittenParameter) -> CType | None:
        found = None if "&" in text(parameter.nodes[0]) else self.type_of(parameter.type)
        return found and found._replace(pointers=found.pointers + parameter.pointers)

    def type_of(self, spelling: str, depth: int = 0) -> CType | None:
        """Resolve a type as it is written; ``None`` where only a compiler could."""
        words = [word for word in self._expanded(spelling) if word not in _NOISE]
        pointers = 0
        while words[-1:] == ["*"]:
            words.pop()
            pointers += 1
        found = self._unqualified(words, depth) if words and depth < _MAX_DEPTH else None
        return found and found._replace(pointers=found.pointers + pointers)

    def value_of(self, use: Node) -> Node | None:
        """Return the expression that a constant, a macro or a macro's call stands for."""
        name, *rest = use.named_children or [use]
        given = [text(node) for group in rest for node in group.named_children]
        meaning = self._meanings.get(text(name), _UNSURE)
        kinds = ("function macro",) if rest else ("macro", "constant")
        if meaning.kind not in kinds or len(given) != len(meaning.parameters):
            return None
        words = dict(zip(meaning.parameters, given, strict=True))
        node = _expression(_WORD.sub(lambda word: words.get(word[0], word[0]), meaning.text))
        # A macro is text, so an operator beside it may take hold of a part of it.
        whole = node and node.type in _WHOLE
        around = use.parent
        alone = around and around.type in _OPERATOR_FREE and not text(around).startswith(_HOLDER)
        return node if whole or alone or meaning.kind == "constant" else None

    def words_in(self, macro: str) -> list[str]:
        """Return the words of a macro's text; none for any other name."""
        return list(self._expanded(self._meanings[macro].text)) if self._is_macro(macro) else []

    def helper(self, name: str) -> tuple[CudaFunction, Names] | None:
        """Return the one plain function of this name, and the names that it sees."""
        function = None if name in self._meanings else self._source.kernel(name)
        if function is None or function.template or name != function.name:
            return None
        return function, Names(self._source, function, name, self._options)

    def may_be_users(self, callee: str) -> bool:
        """Whether a call may be of anything but a plain function of CUDA's or of C's library."""
        name = _NAMESPACES.sub("", callee).partition("<")[0].strip()
        return (
            not name.isidentifier()
            or name in self._meanings
            or any(function.name == name for function in self._source.functions)
            or _OWN_HEADER.search(self._source.data) is not None
        )

    def dynamic_shared(self, declaration: Node, declarator: Node) -> CType | None:
        """Return the type of the elements, if this declares an ``extern __shared__`` array."""
        element = _shared_element(declaration, declarator)
        return None if element is None else self.type_of(element) or CType("void")

    def shared_in_file(self, name: str) -> CType | None:
        """Return the same for such an array that is declared outside any function."""
        meaning = self._meanings.get(name, _UNSURE)
        return self.type_of(meaning.text) or CType("void") if meaning.kind == "shared" else None

    def may_hide_names(self, word: str) -> bool:
        """Whether a word may be a macro that mentions a variable."""
        return self._is_macro(word) and any(
            part.isidentifier() and part not in NUMBERS for part in self._expanded(word)
        )

    def _is_macro(self, name: str) -> bool:
        return name in self._meanings and self._meanings[name].kind in (
            "macro",
            "function macro",
            "unsure",
        )

    def _expanded(self, spelling: str, active: frozenset[str] = frozenset()) -> Iterator[str]:
        for word in _WORD.findall(spelling):
            meaning = self._meanings.get(word, _UNSURE)
            if meaning.kind == "macro" and word not in active and len(active) < _MAX_DEPTH:
                yield from self._expanded(meaning.text, active | {word})
            else:
                yield word

    def _unqualified(self, words: list[str], depth: int) -> CType | None:
        first = self._meanings.get(words[0])
        if first and first.kind == "class" and (len(words) == 1 or words[-1] == ">"):
            layout = self._layout(first.text, depth + 1) if len(words) == 1 else None
            return CType(words[0], layout=layout) if "::" not in words else None
        if first and first.kind == "alias" and len(words) == 1:
            return self.type_of(first.text, depth + 1)
        if first or any(self._is_macro(word) for word in words):
            return None
        if number := _number(words):
            return CType(number, NUMBERS[number])
        name = _NAMESPACES.sub("", "".join(words))
        if part := re.fullmatch(r"complex<(\w+)>", name):
            inner = self.type_of(part[1], depth + 1)
            known = inner and inner.dtype in ("f", "d") and not inner.pointers
            return CType(f"complex<{inner}>", str(inner.dtype).upper()) if inner and known else None
        if name in _LIBRARY_TYPES or _VECTOR.fullmatch(name):
            return CType(name, _LIBRARY_TYPES.get(name), layout=layouts.of_vector(name))
        return None

    def _layout(self, definition: str, depth: int) -> StructLayout | None:
        """Lay out a struct, if it holds nothing but fields of known types and lengths."""
        body = _STRUCT.fullmatch(definition)
        if not body or _PACKING.search(self._source.data):
            return None
        fields = []
        for declaration in filter(str.strip, body[1].split(";")):
            first, *others = declaration.split(",")
            if not (found := _FIELD.fullmatch(first)):
                return None
            for field in (found, *(_FIELD.fullmatch(f"{found['type']} {each}") for each in others)):
                kind = field and self.type_of(field["type"] + field["stars"], depth)
                length = field and "".join(self._expanded(field["length"] or "1"))
                if not kind or not length or not length.isdecimal():
                    return None
                fields.append((kind, int(length)))
        return layouts.of_struct(fields)


@lru_cache(maxsize=64)
def _definitions(source: CudaSource) -> dict[str, _Meaning]:
    found: dict[str, set[_Meaning]] = defaultdict(set)
    stack = [(node, True) for node in source.root.named_children]
    while stack:
        node, sure = stack.pop()
        for name, meaning in _defined_by(node):
            found[name].add(meaning if sure else _UNSURE)
        if node.type == "function_definition":  # A macro outlives the function that holds it.
            if b"#" in (node.text or b""):
                inner = (part for part in cuda_source.walk(node) if part.type.startswith("preproc"))
                stack += ((part, False) for part in inner if not part.type.startswith("preproc_if"))
        elif node.type in ("linkage_specification", "declaration_list", "template_declaration"):
            stack += ((child, sure) for child in node.named_children)
        elif node.type.startswith(("preproc_if", "preproc_el", "namespace_def", "ERROR")):
            stack += ((child, False) for child in node.named_children)
    return {name: each.pop() if len(each) == 1 else _UNSURE for name, each in found.items()}


def _defined_by(node: Node) -> Iterator[tuple[str, _Meaning]]:
    def field(name: str, of: Node = node) -> str:
        child = of.child_by_field_name(name)
        return _COMMENT.sub(" ", text(child)).strip() if child else ""

    match node.type:
        case "preproc_def":
            yield field("name"), _Meaning("macro", field("value"))
        case "preproc_function_def":
            parameters = tuple(re.findall(r"[\w.]+", field("parameters")))
            yield field("name"), _Meaning("function macro", field("value"), parameters)
        case "preproc_call" if "undef" in field("directive"):
            yield field("argument"), _UNSURE
        case "alias_declaration":
            yield field("name"), _Meaning("alias", field("type"))
        case "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier":
            yield field("name"), _Meaning("class", _COMMENT.sub(" ", text(node)))
        case "type_definition":
            for declarator in node.children_by_field_name("declarator"):
                tokens = cuda_source.tokens(declarator)
                name = next(
                    (text(t) for t in tokens if t.type.endswith(("type", "identifier"))), ""
                )
                if "{" in field("type"):
                    yield name, _Meaning("class", field("type")) if len(tokens) == 1 else _UNSURE
                else:
                    stars = "".join(text(token) + " " for token in tokens if text(token) != name)
                    yield name, _Meaning("alias", f"{field('type')} {stars}")
        case "declaration" if "__shared__" in text(node).split():
            for declarator in node.children_by_field_name("declarator"):
                if (element := _shared_element(node, declarator)) is not None:
                    yield text(cuda_source.tokens(declarator)[0]), _Meaning("shared", element)
        case "declaration" if {"const", "constexpr"} & {text(child) for child in node.children}:
            for declarator in node.children_by_field_name("declarator"):
                value = f"({field('type')})({field('value', declarator)})"
                yield field("declarator", declarator), _Meaning("constant", value)


def _shared_element(declaration: Node, declarator: Node) -> str | None:
    """Spell the element type of an ``extern __shared__`` array; nothing if that is not plain."""
    if not {"extern", "__shared__"} <= set(text(declaration).split()):
        return None
    kind = declaration.child_by_field_name("type")
    return text(kind) if kind and len(cuda_source.tokens(declarator)) == 3 else ""


def _local_types(function: CudaFunction) -> Iterator[str]:
    """Yield the names of the types that the body defines, which hide any others."""
    if re.search(rb"\b(typedef|using)\b", function.body.text or b""):
        for node in cuda_source.walk(function.body):
            if node.type in ("type_definition", "alias_declaration"):
                yield from (name for name, _ in _defined_by(node))


def _template_arguments(expression: str) -> Iterator[str]:
    """Yield the ``float`` and ``pair<int, 2>`` of ``k<float, pair<int, 2>>``."""
    depth, argument = 0, ""
    for letter in expression.partition("<")[2]:
        depth += (letter in "<(") - (letter in ">)")
        if depth < 0 or (depth == 0 and letter == ","):
            if argument.strip():
                yield argument
            argument = ""
        else:
            argument += letter


def _number(words: list[str]) -> str | None:
    """Spell an arithmetic type in the usual way: ``long unsigned int`` as ``unsigned long``."""
    sign = "unsigned " if "unsigned" in words else "signed " if words == ["signed", "char"] else ""
    size = " ".join(word for word in words if word not in ("unsigned", "signed", "int"))
    name = sign + (size or "int")
    return name if name in NUMBERS else None


@lru_cache(maxsize=256)
def _expression(spelling: str) -> Node | None:
    root = CudaSource(f"auto {_HOLDER} = {spelling};".encode()).root
    declarator = None if root.has_error else root.children[0].child_by_field_name("declarator")
    return declarator.child_by_field_name("value") if declarator else None
