"""Rewrite a kernel's CUDA C++ into one body with two entries: its own, and a fused one.

The body's text stays as it is, since parameters called ``blockIdx`` and ``gridDim`` hide the
built-ins. Nothing here is trusted: :mod:`gridmagic.libraries.cupy.fusion.verify` has the last word.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from gridmagic.languages.cuda import source as cuda_source
from gridmagic.languages.cuda.helpers import BUILT_INS, Helpers, macros
from gridmagic.languages.cuda.source import (
    CudaSource,
    Function,
    WrittenParameter,
    ancestors,
    text,
    tokens,
    walk,
)
from gridmagic.model.errors import WAY_OUT, DeclinedError
from gridmagic.model.splices import Splice, fresh_name, spliced

_STRUCT = """\
// A grid of any shape whose blocks are launched in one line: x counts fastest, then y, then z.
struct FusedGrid {
    unsigned nz, z0, y0;  // The launch starts at y0 and z0; a huge grid takes several.
    unsigned minus_ny, minus_nx;
    unsigned sp, mp, sx, mx;  // n * mx >> sx is a fast n / nx, and n * mp >> sp is n / (nx * ny).

    // What gridDim and blockIdx would be without fusing.
    __device__ dim3 size() const { return dim3(-minus_nx, -minus_ny, nz); }
    __device__ uint3 block() const {
        unsigned rows = (unsigned long long)blockIdx.x * mx >> sx;
        unsigned planes = (unsigned long long)blockIdx.x * mp >> sp;
        return {blockIdx.x + rows * minus_nx, rows + planes * minus_ny + y0, planes + z0};
    }
};
"""
_STRUCT_WORDS = re.compile(r"\b(?:size|block|rows|planes|[yz]0|[ms][xp]|minus_n[xy]|nz)\b")
_WIDTH = 96


@dataclass(frozen=True)
class Rewritten:
    """A source that has a fused entry for one kernel, and the names that go with it."""

    code: str
    kernel: str
    entry: str
    body: str
    helpers: frozenset[str] = frozenset()
    """The functions that this rewrite gave more parameters."""

    @property
    def suffix(self) -> str:
        """What the fused entry's name adds to the kernel's."""
        return self.entry.removeprefix(self.kernel)

    def fused_expression(self, expression: str) -> str:
        """Return the fused entry's name expression, given the original's."""
        stem, bracket, rest = expression.partition("<")
        return self.entry.join(stem.rsplit(self.kernel, 1)) + bracket + rest


def rewrite(code: str, name: str) -> Rewritten:
    """Give the kernel with this symbol or name expression a fused entry, unless it has one."""
    source = cuda_source.parse(code)
    kernels = source.definitions(name)
    word = cuda_source.qualified_name(name)[-1]
    if not kernels and source.root.has_error and re.search(rf"\b{re.escape(word)}\s*\(", code):
        raise DeclinedError(
            "its definition could not be parsed, as happens where an #if or a macro holds half a "
            f"pair of braces. {WAY_OUT}"
        )
    if not kernels:
        raise DeclinedError(
            "its definition is not written out in its source; a macro or an #include supplies it. "
            "Write it out there."
        )
    return _Rewriter(source, kernels).rewrite()


def apply(source: CudaSource, splices: Iterable[Splice]) -> str:
    """Return a source's text with these edits made. Those at one place keep their order."""
    # In Latin-1 a character is a byte, which is what the parser's offsets count.
    bytewise = (Splice(start, end, new.encode().decode("latin-1")) for start, end, new in splices)
    return spliced(source.data.decode("latin-1"), bytewise).encode("latin-1").decode()


def grid_struct(source: CudaSource) -> Node | None:
    """Return the struct that an earlier rewrite added, if it is still as it was."""
    structs = (node for node in source.root.children if node.type == "struct_specifier")
    same = (n for n in structs if _words(re.sub(r"_\d+\b", "", text(n))) + ";" == _words(_STRUCT))
    return next(same, None)


class _Rewriter:
    """Rewrites every definition of a kernel alike: each specialisation, each branch of an #if."""

    def __init__(self, source: CudaSource, kernels: list[Function]) -> None:
        self._source = source
        self._kernels = kernels
        self._taken = set(re.findall(r"\w+", source.data.decode()))
        self._macros = {macro.name: text(macro.tree) for macro in macros(source)}
        self._existing = grid_struct(source)
        self._struct = (
            text(self._existing.children[1]) if self._existing else self._fresh("FusedGrid")
        )
        self._kernel = kernels[0].name
        self._step = _indent_step(kernels[0])

    def rewrite(self) -> Rewritten:
        if done := self._earlier_rewrite():
            return done
        entry, body = (self._fresh(f"{self._kernel}_{suffix}") for suffix in ("fused", "body"))
        helpers = Helpers(self._source, self._kernels)
        splices = [*self._place_struct(), *helpers.splices()]
        for kernel in self._kernels:
            self._reject_directives(kernel)
            margin = self._margin(_outermost(kernel))
            start, end = _outermost(kernel).start_byte, kernel.body.end_byte
            entries = (self._original(kernel, body), self._fused(kernel, body, entry))
            splices += [
                Splice(start, kernel.parameter_list.end_byte, self._body_head(kernel, body)),
                Splice(end, end, "".join(f"\n\n{margin}{written}" for written in entries)),
            ]
            splices += self._drop_semicolon(kernel)
        code = apply(self._source, splices)
        return Rewritten(code, self._kernel, entry, body, frozenset(helpers.names))

    def _earlier_rewrite(self) -> Rewritten | None:
        """Recognise both entries, exactly as they would be written now."""
        calls = [node for node in walk(self._kernels[0].body) if node.type == "call_expression"]
        if not self._existing or len(calls) != 1:
            return None
        body, code = text(cuda_source.last_name(calls[0].children[0])), self._source.data.decode()
        words = _words(code)
        for entry in {f.name for f in self._source.functions if f.name.startswith(self._kernel)}:
            pairs = (self._original(k, body) + self._fused(k, body, entry) for k in self._kernels)
            if all(_words(pair) in words for pair in pairs):
                return Rewritten(code, self._kernel, entry, body)
        return None

    def _reject_directives(self, kernel: Function) -> None:
        """Decline where the signature would not mean the same when it is repeated below."""
        head = self._text(_outermost(kernel).start_byte, kernel.body.start_byte)
        if re.search(r"(?m)^\s*#", head):
            raise DeclinedError(
                "a preprocessor directive stands in its signature. Move it out, around the whole "
                "kernel."
            )
        changed = re.findall(r"(?m)^\s*#\s*(?:define|undef)\s+(\w+)", text(kernel.body))
        if clash := sorted(set(changed) & set(re.findall(r"\w+", head))):
            raise DeclinedError(
                f"its body redefines {clash[0]}, which its signature uses. Move that directive "
                "below the kernel."
            )

    def _place_struct(self) -> Iterator[Splice]:
        """Put the struct above the first definition, outside any namespace or #if."""
        *_, top, _ = self._kernels[0].node, *ancestors(self._kernels[0].node)
        if self._existing and self._existing.start_byte < top.start_byte:
            return
        if self._existing:
            end = (self._existing.next_sibling or self._existing).end_byte
            rest = self._source.data[end:]
            end += len(rest) - len(rest.lstrip())
            yield Splice(_with_comments(self._existing).start_byte, end, "")
        top = _with_comments(top)
        struct = _STRUCT_WORDS.sub(lambda word: self._member(word[0]), _STRUCT)
        struct = re.sub(r"(?m)^ +", lambda spaces: self._step * (len(spaces[0]) // 4), struct)
        margin = self._margin(top)
        struct = textwrap.indent(struct.replace("FusedGrid", self._struct), margin).lstrip()
        start = top.start_byte
        opening = "\n" if self._source.data[:start].rpartition(b"\n")[2].strip() else ""
        yield Splice(start, start, f"{opening}{struct}\n{margin}")

    def _body_head(self, kernel: Function, body: str) -> str:
        head = f"__device__ __forceinline__ void {body}{self._specialisation(kernel)}"
        written = _parameter_text(kernel)
        # Such a parameter promises that its address is the argument's own, so it is not copied.
        written = re.sub(r"\b__grid_constant__\s+([^,]*?)\s*(\w+\s*(?:,|$))", r"\1& \2", written)
        return self._template(kernel) + self._signature(kernel, head, BUILT_INS.values(), written)

    def _original(self, kernel: Function, body: str) -> str:
        written = self._text(_outermost(kernel).start_byte, kernel.parameter_list.end_byte)
        return written + self._forward(kernel, body, BUILT_INS)

    def _fused(self, kernel: Function, body: str, entry: str) -> str:
        head = self._text(_outermost(kernel).start_byte, kernel.name_node.start_byte)
        if not kernel.template:  # With C linkage it can be fetched by its plain name.
            head = re.sub(r"\b(?:static|inline)\s+", "", head)
            if not any(node.type == "linkage_specification" for node in ancestors(kernel.node)):
                head = head if self._hides_linkage(head) else f'extern "C" {head}'
        names = {text(token) for token in tokens(kernel.declarator)} | self._macros.keys()
        grid = fresh_name("grid", names | set(re.findall(r"\w+", head)))
        signature = self._signature(
            kernel,
            head + entry + self._specialisation(kernel),
            [f"const {self._struct} {grid}"],
            _parameter_text(kernel),
        )
        built_ins = [f"{grid}.{self._member(name)}()" for name in ("block", "size")]
        return signature + self._forward(kernel, body, built_ins)

    def _forward(self, kernel: Function, body: str, built_ins: Iterable[str]) -> str:
        """Return an entry's braces, which hold one call of the body."""
        margin = self._margin(_outermost(kernel))
        arguments = ", ".join([*built_ins, *map(_argument, kernel.parameters)])
        opening = f"{margin}{self._step}{body}{self._template_arguments(kernel)}("
        lines = textwrap.wrap(
            f"{arguments});",
            _WIDTH,
            initial_indent=opening,
            subsequent_indent=margin + 2 * self._step,
            break_long_words=False,
        )
        own_line = kernel.body.start_point[0] > kernel.parameter_list.end_point[0]
        return "\n".join([f"\n{margin}{{" if own_line else " {", *lines, f"{margin}}}"])

    def _signature(self, kernel: Function, head: str, added: Iterable[str], written: str) -> str:
        """Lay out added parameters and the user's own, on one line if they fit."""
        margin, first = self._margin(_outermost(kernel)), ", ".join(added)
        line = f"{head}({first}, {written})" if written else f"{head}({first})"
        if not written or ("\n" not in written and len(line.rpartition("\n")[2]) <= _WIDTH):
            return line
        lines = [f"{head}(", f"{first},", *(part.strip() for part in written.split("\n"))]
        return f"\n{margin}{2 * self._step}".join(lines) + ")"

    def _template(self, kernel: Function) -> str:
        if kernel.template is None:
            return ""
        return f"template {text(kernel.template)}\n{self._margin(_outermost(kernel))}"

    def _specialisation(self, kernel: Function) -> str:
        """Return the ``<float>`` of ``template <> void k<float>(...)``."""
        return self._text(kernel.name_node.end_byte, kernel.parameter_list.start_byte).strip()

    def _template_arguments(self, kernel: Function) -> str:
        listed = list(cuda_source.parameters(kernel.template)) if kernel.template else []
        while listed and not listed[-1].name and "=" in text(listed[-1].nodes[0]):
            listed.pop()  # Such as `typename = enable_if_t<...>`, which the body cannot see.
        if not all(parameter.name for parameter in listed):
            raise DeclinedError("one of its template parameters has no name. Give it one.")
        return f"<{', '.join(map(_argument, listed))}>" if listed else self._specialisation(kernel)

    def _drop_semicolon(self, kernel: Function) -> list[Splice]:
        end = kernel.body.end_byte
        return [Splice(end, end + 1, "")] if self._source.data[end : end + 1] == b";" else []

    def _hides_linkage(self, head: str) -> bool:
        return any('"C"' in self._macros.get(word, "") for word in re.findall(r"\w+", head))

    def _member(self, name: str) -> str:
        """Spell one of the struct's own names so that no macro replaces it."""
        return fresh_name(name, self._macros)

    def _margin(self, node: Node) -> str:
        line = self._source.data[: node.start_byte].rpartition(b"\n")[2].decode()
        return line if line.isspace() else ""

    def _text(self, start: int, end: int) -> str:
        return self._source.data[start:end].decode()

    def _fresh(self, name: str) -> str:
        return fresh_name(name, self._taken)


def _parameter_text(kernel: Function) -> str:
    """Return what stands between the brackets. A last newline stays, as it may end a comment."""
    return text(kernel.parameter_list)[1:-1].lstrip().rstrip(" \t") if kernel.parameters else ""


def _argument(parameter: WrittenParameter) -> str:
    """Return what passes a parameter on."""
    if parameter.name:
        return parameter.name + "..." * parameter.is_pack
    written = parameter.nodes[0].child_by_field_name("type")
    if parameter.pointers or (written and written.type.startswith(("primitive", "sized"))):
        return "{}"
    raise DeclinedError(
        f"its parameter `{text(parameter.nodes[0])}` has no name, or comes from a macro. "
        "Write it out with a name."
    )


def _outermost(kernel: Function) -> Node:
    """Return a definition together with its ``template <...>`` or its ``extern "C"``."""
    node = kernel.node
    while node.parent and node.parent.type in ("template_declaration", "linkage_specification"):
        node = node.parent
    return node


def _with_comments(node: Node) -> Node:
    """Return the first of the comments that stand right above a node, or else the node."""
    while (above := node.prev_sibling) and above.type == "comment":
        before = above.prev_sibling
        trails = before and before.end_point[0] == above.start_point[0] and before.end_point[1]
        if trails or node.start_point[0] > above.end_point[0] + 1:
            break
        node = above
    return node


def _indent_step(kernel: Function) -> str:
    """Return one level of indentation, as the kernel's body has it."""
    lines = [line for line in text(kernel.body).splitlines()[1:] if line.strip()[:1] not in "#"]
    inner, outer = (re.split(r"\S", line)[0] for line in (lines[:1] + lines[-1:] or ["", ""]))
    return inner.removeprefix(outer) or "    "


def _words(code: str) -> str:
    """Return code in a form that neither layout nor line comments change."""
    return "".join(re.sub(r"//.*", "", code).split())
