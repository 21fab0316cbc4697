"""Write a CuPy raw kernel and its launch as a person would fuse them."""

from __future__ import annotations

import ast
import sys
from dataclasses import replace
from typing import Any

from gridmagic.checks.written import launching_call
from gridmagic.languages.cuda import fusing
from gridmagic.languages.cuda import source as cuda_source
from gridmagic.libraries.cupy.fusion.launcher import fuse
from gridmagic.libraries.cupy.nvrtc import CompileError, CudaProgram, name_of
from gridmagic.libraries.fused.plain import PlainRewrite
from gridmagic.model.call import Call
from gridmagic.model.dialect import bound
from gridmagic.model.wording import dims
from gridmagic.system import driver

MAX_OTHER_LINES = 40
"""The text repeats the whole source, which may hold this much beside the kernel."""

_DEFAULT_SHARED_LIMIT = 48 * 1024


def plain_fusion(kernel: Any, call: Call) -> str | None:
    """Return the text, or ``None`` if there is no short one."""
    program, name = CudaProgram.of(kernel), name_of(kernel)
    if program is None or fuse(kernel).variables:  # A new module would lack their values.
        return None
    code = program.code.replace("\r\n", "\n")
    definition = cuda_source.parse(code).definitions(name)[0]
    if code.count("\n") - cuda_source.text(definition.node).count("\n") > MAX_OTHER_LINES:
        return None

    given = bound(node, "grid", "block", "args") if (node := launching_call(call)) else {}
    plain = PlainRewrite(call, given.get("grid"), fusing.words(code))
    variable = plain.new_name(f"{definition.name}_fused")
    index = plain.block_index("::blockIdx.x", "/")
    by_expression = name in program.name_expressions
    entry = fusing.renamed(name, definition.name, variable) if by_expression else variable
    program = replace(
        program,
        code=fusing.rewrite_plainly(code, name, variable, plain.sizes, index),
        name_expressions=(entry,) * by_expression,
    )
    try:
        program.ptx(driver.default_device().compute_capability)
    except CompileError:  # Other code in the source needs the kernel under its old name.
        return None

    cp = plain.name_of(sys.modules["cupy"], "cp", "import cupy")
    lines = [f"{variable} = {_construction(program, entry, cp)}"]
    if call.shared_mem > _DEFAULT_SHARED_LIMIT:
        lines.append(f"{variable}.max_dynamic_shared_size_bytes = {call.shared_mem}")
    launch = f"{variable}({_launch_arguments(call, given, plain, cp)})"
    return plain.text("\n".join(lines), len(code.splitlines()), launch)


def _construction(program: CudaProgram, entry: str, cp: str) -> str:
    """Return the expression that builds one of a program's kernels."""
    usual = vars(CudaProgram(""))
    options = [
        f"{name}={value!r}" for name, value in vars(program).items() if value != usual[name]
    ][1:]  # The first is the code.
    code = _literal(program.code)
    if program.name_expressions:
        return f'{cp}.RawModule({", ".join([f"code={code}", *options])}).get_function("{entry}")'
    return f"{cp}.RawKernel({', '.join([code, _literal(entry), *options])})"


def _literal(text: str) -> str:
    if text.isidentifier():
        return f'"{text}"'
    quotes = (quote for quote in ('"""', "'''") if quote not in text)
    return next((f"r{quote}{text.rstrip()}\n{quote}" for quote in quotes), repr(text))


def _launch_arguments(call: Call, given: dict[str, ast.expr], plain: PlainRewrite, cp: str) -> str:
    """Return the new launch's arguments, in the user's own expressions where those are given."""
    match given.get("args"):
        case ast.Tuple(elts=items) | ast.List(elts=items):
            args = [ast.unparse(item) for item in items]
        case None:
            args = list(call.kernel.parameter_names())
        case expression:
            args = [ast.unparse(ast.Starred(expression))]
    block = ast.unparse(given["block"]) if "block" in given else dims(call.block)
    args[:0] = [f"{cp}.uint32({size})" for size in plain.sizes]
    parts = [f"({plain.blocks},)", block, f"({', '.join(args)})"]
    for name in ("shared_mem", "stream"):
        if value := getattr(call, name):
            parts.append(f"{name}={ast.unparse(given[name]) if name in given else value}")
    return ", ".join(parts)
