"""Rewrite a kernel's CUDA C++ so that it can be launched with its grid fused into x.

The body's text stays as it is, since variables called ``blockIdx`` and ``gridDim`` hide the
built-ins, and so do its line numbers. Nothing here is trusted: the caller compiles the result and
checks what it reads.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from gridmagic.languages.cuda import source as cuda_source
from gridmagic.languages.cuda.helpers import BUILT_INS, Helpers, macros
from gridmagic.languages.cuda.source import (
    CudaFunction,
    CudaSource,
    WrittenParameter,
    ancestors,
    text,
)
from gridmagic.model.errors import WAY_OUT, DeclinedError
from gridmagic.model.splices import Splice, fresh_name, spliced

# The added argument: see gridmagic.libraries.fused.grid. The odd names keep clear of macros.
_STRUCT = """\
struct %(name)s {
    unsigned nz_, z0_, y0_, minus_ny_, minus_nx_;
    unsigned plane_shift_, plane_factor_, row_shift_, row_factor_;

    __device__ dim3 gridDim_() const { return dim3(-minus_nx_, -minus_ny_, nz_); }
    __device__ uint3 blockIdx_() const {
        unsigned n_ = %(block)s;
        unsigned rows_ = (unsigned long long)n_ * row_factor_ >> row_shift_;
        unsigned planes_ = (unsigned long long)n_ * plane_factor_ >> plane_shift_;
        return {n_ + rows_ * minus_nx_, rows_ + planes_ * minus_ny_ + y0_, planes_ + z0_};
    }
};
#line 1
"""
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/|\\\r?\n", re.DOTALL)


@dataclass(frozen=True)
class Rewritten:
    """A source in which a kernel is one body with two entries: its own, and a fused one."""

    text: str
    """All but the struct that the fused entry takes first."""
    struct: str
    kernel: str
    entry: str
    body: str
    helpers: frozenset[str]
    """The functions that have gained parameters."""

    def code(self, block: str = "blockIdx.x") -> str:
        """Return the whole source, given the expression for a block's number."""
        return _STRUCT % {"name": self.struct, "block": block} + self.text

    def fused_expression(self, expression: str) -> str:
        """Return the fused entry's name expression, given the original's."""
        return renamed(expression, self.kernel, self.entry)


def rewrite(code: str, name: str) -> Rewritten:
    """Give the kernel with this symbol or name expression a fused entry.

    Every definition of it is rewritten alike: each specialisation, each branch of an ``#if``.
    """
    source = cuda_source.parse(code)
    kernels, taken = _definitions(source, name), words(code)
    kernel = kernels[0].name
    wanted = "FusedGrid", "fused_grid", f"{kernel}_fused", f"{kernel}_body"
    struct, grid, entry, body = (fresh_name(each, taken) for each in wanted)
    helpers = Helpers(source, kernels)
    splices = list(helpers.splices())
    for found in kernels:
        head = _Head(source, found)
        own = head.entry(kernel) + head.call(body, BUILT_INS)
        fused = head.entry(entry, f"const {struct} {grid}")
        fused += head.call(body, [f"{grid}.{built_in}_()" for built_in in BUILT_INS])
        end = found.body.end_byte
        splices += [head.as_device_function(body), Splice(end, end, f" {own} {fused}")]
    return Rewritten(apply(source, splices), struct, kernel, entry, body, frozenset(helpers.names))


def rewrite_plainly(
    code: str, name: str, new_name: str, sizes: Sequence[str], index: Sequence[str]
) -> str:
    """Rename a kernel, and have it work out its block's ``index`` from added ``sizes``.

    The physical index is ``::blockIdx``. The sizes become its first parameters.
    """
    source = cuda_source.parse(code)
    kernels = _definitions(source, name)
    splices = list(Helpers(source, kernels).splices())
    lines = [
        f"const uint3 blockIdx = {{{', '.join([*index, '0'][:3])}}};  // These hide the built-ins.",
        f"const dim3 gridDim({', '.join(sizes)});",
    ]
    for kernel in kernels:
        splices += _Head(source, kernel).renamed(new_name, [f"unsigned {size}" for size in sizes])
        indent = re.match(r"\{[^\n]*\n(?:[ \t\r]*\n)*([ \t]*)", text(kernel.body))
        start = "\n" + (indent[1] if indent else "    ")
        ending = "" if re.match(r"\{[ \t\r]*\n", text(kernel.body)) else start
        inside = kernel.body.start_byte + 1
        splices.append(Splice(inside, inside, start + start.join(lines) + ending))
    return apply(source, splices)


def renamed(expression: str, old: str, new: str) -> str:
    """Change the function's own name in a name expression, such as ``ns::old<float>``."""
    stem, bracket, rest = expression.partition("<")
    return new.join(stem.rsplit(old, 1)) + bracket + rest


def words(code: str) -> set[str]:
    """Return every word of a source, so that a new name can differ from them all."""
    return set(re.findall(r"\w+", code))


def apply(source: CudaSource, splices: Iterable[Splice]) -> str:
    """Return a source's text with these edits made. Those at one place keep their order."""
    # In Latin-1 a character is a byte, which is what the parser's offsets count.
    bytewise = (Splice(start, end, new.encode().decode("latin-1")) for start, end, new in splices)
    return spliced(source.data.decode("latin-1"), bytewise).encode("latin-1").decode("utf-8-sig")


def _definitions(source: CudaSource, name: str) -> list[CudaFunction]:
    if kernels := source.definitions(name):
        return kernels
    call = rf"\b{re.escape(cuda_source.qualified_name(name)[-1])}\s*\("
    if source.root.has_error and re.search(call, source.data.decode()):
        raise DeclinedError(
            "its definition could not be parsed, as happens where an #if or a macro holds half a "
            f"pair of braces. {WAY_OUT}"
        )
    raise DeclinedError(
        "its definition is not written out in its source; a macro or an #include supplies it. "
        "Write it out there."
    )


class _Head:
    """One definition of a kernel, up to its opening brace. What it writes takes no new line."""

    def __init__(self, source: CudaSource, kernel: CudaFunction) -> None:
        self._source, self._kernel = source, kernel
        self._start, self._end = _outermost(kernel).start_byte, kernel.parameter_list.end_byte
        self._reject_directives()
        name, brackets = kernel.name_node, kernel.parameter_list
        self._specifiers = _one_line(self._text(self._start, name.start_byte))
        self._specialisation = _one_line(self._text(name.end_byte, brackets.start_byte))
        """The ``<float>`` of ``template <> void k<float>(...)``."""
        self._parameters = _one_line(text(brackets)[1:-1]) if kernel.parameters else ""

    def as_device_function(self, name: str) -> Splice:
        """Make it the head of a device function that takes the built-ins first."""
        template = self._kernel.template
        head = f"template {_one_line(text(template))} " if template else ""
        # Such a parameter promises that its address is the argument's own, so it is not copied.
        own = re.sub(
            r"\b__grid_constant__\s+([^,]*?)\s*(\w+\s*(?:,|$))", r"\1& \2", self._parameters
        )
        head += f"__device__ __forceinline__ void {name}{self._specialisation}"
        head += _bracketed(*BUILT_INS.values(), own)
        lines = self._text(self._start, self._end).count("\n")
        return Splice(self._start, self._end, head + "\n" * lines)

    def entry(self, name: str, added: str = "") -> str:
        """Return the head of a kernel like it. One with an added parameter is a new kernel."""
        specifiers = self._fetchable(self._specifiers) if added else self._specifiers
        return f"{specifiers} {name}{self._specialisation}{_bracketed(added, self._parameters)}"

    def call(self, body: str, built_ins: Iterable[str]) -> str:
        """Return an entry's braces, which pass its parameters on to the body."""
        arguments = _bracketed(*built_ins, *map(_argument, self._kernel.parameters))
        return f" {{ {body}{self._template_arguments()}{arguments}; }}"

    def renamed(self, name: str, added: Sequence[str]) -> list[Splice]:
        """Give the kernel itself another name and more parameters, and keep its layout."""
        old, brackets = self._kernel.name_node, self._kernel.parameter_list
        specifiers = self._fetchable(self._text(self._start, old.start_byte))
        own = text(brackets)[1:-1] if self._kernel.parameters else ""
        gap = "" if not own else "," if own[0].isspace() else ", "
        return [
            Splice(self._start, old.end_byte, specifiers + name),
            Splice(brackets.start_byte, brackets.end_byte, f"({', '.join(added)}{gap}{own})"),
        ]

    def _fetchable(self, specifiers: str) -> str:
        """Give a kernel C linkage, unless it is a template, so that its plain name finds it."""
        if self._kernel.template:
            return specifiers
        specifiers = re.sub(r"\b(?:static|inline)\s+", "", specifiers)
        used = (macro for macro in macros(self._source) if macro.name in words(specifiers))
        has_linkage = any('"C"' in text(macro.tree) for macro in used) or any(
            node.type == "linkage_specification" for node in ancestors(self._kernel.node)
        )
        return specifiers if has_linkage else f'extern "C" {specifiers}'

    def _template_arguments(self) -> str:
        template = self._kernel.template
        listed = list(cuda_source.parameters(template)) if template else []
        while listed and not listed[-1].name and "=" in text(listed[-1].nodes[0]):
            listed.pop()  # Such as `typename = enable_if_t<...>`, which the body cannot see.
        if not all(parameter.name for parameter in listed):
            raise DeclinedError("one of its template parameters has no name. Give it one.")
        return f"<{', '.join(map(_argument, listed))}>" if listed else self._specialisation

    def _reject_directives(self) -> None:
        """Decline where the signature would not mean the same when it is repeated below."""
        head = self._text(self._start, self._kernel.body.start_byte)
        if re.search(r"(?m)^\s*#", head):
            raise DeclinedError(
                "a preprocessor directive stands in its signature. Move it out, around the whole "
                "kernel."
            )
        changed = re.findall(r"(?m)^\s*#\s*(?:define|undef)\s+(\w+)", text(self._kernel.body))
        if clash := sorted(set(changed) & words(head)):
            raise DeclinedError(
                f"its body redefines {clash[0]}, which its signature uses. Move that directive "
                "below the kernel."
            )

    def _text(self, start: int, end: int) -> str:
        return self._source.data[start:end].decode()


def _one_line(code: str) -> str:
    return " ".join(_COMMENT.sub(" ", code).split())


def _bracketed(*items: str) -> str:
    return f"({', '.join(filter(None, items))})"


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


def _outermost(kernel: CudaFunction) -> Node:
    """Return a definition together with its ``template <...>`` or its ``extern "C"``."""
    node = kernel.node
    while node.parent and node.parent.type in ("template_declaration", "linkage_specification"):
        node = node.parent
    return node
