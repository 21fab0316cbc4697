"""Prove, with the compiler, that a rewritten CUDA C++ kernel does what the original did."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from gridmagic.languages.cuda import compilers, fusing, helpers
from gridmagic.languages.cuda import source as cuda_source
from gridmagic.languages.cuda.compilers import CompileError
from gridmagic.languages.cuda.fusing import Rewritten
from gridmagic.languages.cuda.source import CudaSource
from gridmagic.languages.ptx import grid as ptx
from gridmagic.languages.ptx import variables
from gridmagic.languages.ptx.variables import ModuleVariable
from gridmagic.libraries.cpp.program import CppProgram
from gridmagic.model.errors import WAY_OUT, DeclinedError
from gridmagic.model.splices import Splice

_CLUSTER = re.compile(r"__cluster_dims__|\.explicitcluster|\.reqnctapercluster|\.blocksareclusters")
_C_FUNCTION = re.compile(r"[a-z]\w*")
"""clang leaves calls of ``sinf`` and the like to the engine, which has no other code to link."""
_MARK = 'asm volatile("{ .reg .b32 gridmagic_%s; }");'


@dataclass(frozen=True)
class Verified:
    """A rewrite that has passed."""

    program: CppProgram
    """What to compile the fused entry from."""
    name: str
    """What to fetch it by."""
    variables: tuple[ModuleVariable, ...]
    """Those that the fused entry uses."""


@lru_cache(maxsize=64)
def verified(program: CppProgram, name: str, compute_capability: tuple[int, int]) -> Verified:
    """Rewrite the kernel with this name expression or symbol, or raise ``DeclinedError``."""
    source = cuda_source.parse(program.code)
    for found in source.definitions(name):
        _reject_clusters(source.data[found.node.start_byte : found.body.start_byte].decode())
        if found.template and name not in program.name_expressions:
            raise DeclinedError(
                "it is a template that was fetched by its mangled name. List it in the module's "
                "name_expressions, and fetch it by that."
            )
    rewritten = fusing.rewrite(program.code, name)
    by_expression = name in program.name_expressions
    fused = rewritten.fused_expression(name) if by_expression else rewritten.entry
    probe = replace(
        program.without_debug(),
        code=_probe(rewritten),
        name_expressions=(name, fused) if by_expression else (),
    )
    try:
        compiled = probe.ptx(compute_capability)
    except CompileError as error:
        raise _why_not(program, compute_capability, error) from None

    symbol = compiled.symbol(fused)
    _check(compiled.text, compiled.symbol(name), symbol)
    result = replace(program, code=rewritten.code(), name_expressions=probe.name_expressions[1:])
    return Verified(result, fused, tuple(variables.used(compiled.text, symbol)))


def variables_to_copy(
    program: CppProgram, name: str, compute_capability: tuple[int, int]
) -> list[ModuleVariable]:
    """Return what a fused entry in another module needs from the original's, or decline."""
    if not (used := verified(program, name, compute_capability).variables):
        return []
    original = program.without_debug().ptx(compute_capability)
    return variables.to_copy(original.text, original.symbol(name), used)


def _check(code: str, original: str, fused: str) -> None:
    """Decline unless the probe's two entries run one body, which is blind to the physical grid."""
    try:
        ran = _body_run(code, original), _body_run(code, fused)
    except LookupError:
        raise DeclinedError(
            f'its source defines no kernel with the symbol {original}. Declare it extern "C", or '
            "list it in the module's name_expressions."
        ) from None
    if not ran[0] or ran[0] != ran[1]:
        raise DeclinedError(
            "the definition that runs is not the one written out in its source, as happens where "
            f"a macro or an #include specialises it. {WAY_OUT}"
        )
    _reject_clusters(code.partition(f".entry {fused}(")[2].partition("{")[0])
    ptx.verify(code, fused, _C_FUNCTION if compilers.installed() == "clang" else None)
    if any(".callprototype" in (body or "") for body in ptx.reached(code, fused).values()):
        raise DeclinedError(
            "it calls through a function pointer or a virtual function, which may lead to code "
            f"that was not rewritten. {WAY_OUT}"
        )


def _probe(rewritten: Rewritten) -> str:
    """Return the variant of a rewritten source in which a mistake shows."""
    source = cuda_source.parse(rewritten.text)
    splices = list(_marks(source, rewritten))
    # A call of a library's function must not turn into one of a helper that shares its name.
    # So give the helpers other names, and claim theirs, which fails if the library has them too.
    for shift, name, _ in helpers.mentions(source, set(rewritten.helpers)):
        splices.append(Splice(name.end_byte + shift, name.end_byte + shift, "_gridmagic"))
    free = {found.name for found in source.functions if not (found.is_member or found.scope)}
    claims = "".join(f"\nusing {name} = void;" for name in sorted(rewritten.helpers & free))
    marked = replace(rewritten, text=f"{fusing.apply(source, splices)}\n{claims}")
    return marked.code(block="(unsigned)::clock64()")  # The compiler cannot know this number.


def _marks(source: CudaSource, rewritten: Rewritten) -> Iterator[Splice]:
    """Make each definition of the body, and the two entries below it, leave a number in the PTX."""
    number = 0
    for found in (function for function in source.functions if not function.is_member):
        if found.name == rewritten.body:
            number += 1
            marks = [_MARK % f"body_{number}"]
            marks += [  # An entry's parameters are never destroyed, but the body's would be.
                f'static_assert(__has_trivial_destructor(decltype({one.name})), "a destructor");'
                for one in found.parameters
                if one.name and not one.is_pack
            ]
        elif found.name in (rewritten.kernel, rewritten.entry):
            marks = [_MARK % f"entry_{number}"]
        else:
            continue
        yield Splice(found.body.start_byte + 1, found.body.start_byte + 1, "".join(marks))


def _body_run(code: str, entry: str) -> str | None:
    """Return the number of the body that an entry runs, if it is the one written above it."""
    reached = "".join(filter(None, ptx.reached(code, entry).values()))
    entries, bodies = (set(re.findall(rf"gridmagic_{k}_(\d+)", reached)) for k in ("entry", "body"))
    return bodies.pop() if len(bodies) == 1 and entries == bodies else None


def _reject_clusters(head: str) -> None:
    if _CLUSTER.search(head):
        raise DeclinedError(
            f"its blocks run in clusters, which fusing would put together otherwise. {WAY_OUT}"
        )


def _why_not(
    program: CppProgram, compute_capability: tuple[int, int], error: CompileError
) -> DeclinedError:
    try:
        program.ptx(compute_capability)
    except CompileError as own:
        return DeclinedError(f"a rewrite cannot be verified, as it does not compile here ({own}).")
    said = re.sub(r"^\S+\(\d+\): error: ", "", str(error))  # The line is not one of the user's.
    return DeclinedError(f"the compiler rejects its rewritten source ({said}). {WAY_OUT}")
