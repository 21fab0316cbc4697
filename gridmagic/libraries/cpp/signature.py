"""The parameter types of a raw kernel: from its source where that is plain, else from NVRTC."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from gridmagic.languages.cuda import source as cuda_source
from gridmagic.languages.cuda.compilers import CompileError
from gridmagic.languages.cuda.names import Names
from gridmagic.languages.cuda.source import CudaFunction
from gridmagic.libraries.cpp.program import CppProgram
from gridmagic.model.devices import Device
from gridmagic.model.signature import NUMBERS, CType, Parameter

_GROUPS = re.compile(r'#\s*include\s*[<"]cooperative_groups[./].*[>"]')
_DEFINITION = re.compile(rb"#\s*(define|undef|include)")
_NUMBERED = list(NUMBERS)
_NUMBER_CASES = "\n".join(
    f"template <> struct $of<{name}> {{ enum {{ $stars = 0, $number = {number} }}; }};"
    for number, name in enumerate(_NUMBERED, 1)
)

# A template whose arguments, and so its mangled name, spell out each parameter's size, levels of
# pointer and place in NUMBERS. `$` becomes a prefix that keeps the names clear of any macro.
_PROBE = """
template <class $T> struct $of { enum { $stars = 0, $number = 0 }; };
template <class $T> struct $of<const $T> : $of<$T> {};
template <class $T> struct $of<volatile $T> : $of<$T> {};
template <class $T> struct $of<const volatile $T> : $of<$T> {};
template <class $T> struct $of<$T*> {
    enum { $stars = $of<$T>::$stars + 1, $number = $of<$T>::$number };
};
NUMBER_CASES
template <int...> struct $list {};
template <class... $T>
__device__ $list<int(sizeof($T) * 10000 + $of<$T>::$stars * 100 + $of<$T>::$number)...>
$read(void (*)($T...));
template <class> __global__ void $answer() {}
#line 1
""".replace("NUMBER_CASES", _NUMBER_CASES).replace("$", "gridmagic_")


def as_written(function: CudaFunction, names: Names) -> tuple[Parameter, ...] | None:
    """Read the parameters off the source; ``None`` if a macro or a pack hides their number."""
    if not function.plain_parameters:
        return None
    words = set(re.findall(r"\w+", cuda_source.text(function.body)))
    hidden_uses = any(names.may_hide_names(word) for word in words)
    return tuple(
        Parameter(found.name, kind, _size(kind), used=hidden_uses or found.name in words)
        for found in function.parameters
        for kind in [_if_measurable(names.type_of_parameter(found))]
    )


def _if_measurable(kind: CType | None) -> CType | None:
    """Leave a struct of unknown size to the compiler."""
    return kind if _size(kind) or (kind and kind.name.startswith(("cuda", "__nv"))) else None


def as_compiled(
    program: CppProgram, expression: str, written: Sequence[Parameter] | None, device: Device
) -> tuple[Parameter, ...]:
    """Ask the compiler, and add the names that the source gives. Raises ``CompileError``."""
    question = f"gridmagic_answer<decltype(gridmagic_read(&{expression}))>"

    def ask(code: str) -> str:
        probe = replace(program, code=_PROBE + code, name_expressions=(question,))
        return probe.without_debug().ptx(device.compute_capability).symbol(question)

    try:
        answer = ask(_declarations(program.code))
    except CompileError:
        answer = ask(program.code)
    facts = [int(fact) for fact in re.findall(r"Li(\d+)E", answer)]
    if written is None or len(written) != len(facts):
        written = [Parameter()] * len(facts)
    return tuple(map(_completed, written, facts))


def _declarations(code: str) -> str:
    """Leave out what takes long to compile and seldom bears on a parameter's type.

    That is the functions' bodies, and with them the headers of cooperative groups.
    """
    source = cuda_source.parse(code)
    data = bytearray(source.data)
    for function in source.functions:
        result, body = function.node.child_by_field_name("type"), function.body
        inside = slice(body.start_byte + 1, body.end_byte - 1)
        deduced = result is None or cuda_source.text(result) in ("auto", "decltype(auto)")
        if not (deduced or body.has_error or _DEFINITION.search(source.data[inside])):
            data[inside] = re.sub(rb"[^\n]", b" ", data[inside])
    return _GROUPS.sub("namespace cooperative_groups {}", data.decode())


def _completed(written: Parameter, fact: int) -> Parameter:
    size, stars, number = fact // 10000, fact // 100 % 100, fact % 100
    if number:
        kind = CType(_NUMBERED[number - 1], NUMBERS[_NUMBERED[number - 1]], stars)
    elif written.type and written.type.pointers == stars and written.type.name not in NUMBERS:
        kind = written.type
    else:
        kind = CType("void" if stars else "struct", None, stars)
    return written._replace(type=kind, size=size)


def _size(kind: CType | None) -> int | None:
    if kind and kind.pointers:
        return 8
    return kind and (kind.layout.size if kind.layout else kind.itemsize)
