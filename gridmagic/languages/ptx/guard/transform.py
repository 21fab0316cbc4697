"""Turn the PTX of a module into that of one guarded entry."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TypeGuard

from gridmagic.languages.ptx import variables
from gridmagic.languages.ptx.guard import record, rounding, tags
from gridmagic.languages.ptx.guard.function import REPORT, REPORTING, FunctionGuard
from gridmagic.languages.ptx.guard.plan import TABLE, Origin, Plan
from gridmagic.languages.ptx.parser import parse
from gridmagic.languages.ptx.syntax import Function, Module, Storage, names_in
from gridmagic.model.guard import UnguardedError
from gridmagic.model.splices import Splice, spliced

_DRIVERS_OWN = frozenset({"vprintf", "malloc", "free", "__assertfail"})


@dataclass(frozen=True)
class GuardedPtx:
    """A module whose entry has the original's name and parameters."""

    text: str
    plan: Plan
    files: dict[int, str]
    constants: tuple[variables.ModuleVariable, ...]
    """The ``__constant__`` variables, which have to be copied from the original's module."""
    threads_may_wait: bool


def guarded(code: str, entry: str, arrays: Collection[int], keep_going: bool) -> GuardedPtx:
    """Guard an entry, given the positions of the parameters that are passed an array."""
    module = parse(code)
    functions, reached = module.reached(entry)
    _require_self_contained(module, functions, reached)
    used = variables.used(code, entry)
    defined = [function for function in functions if function.body]
    inner = [one for each in defined for one in each.body or () if _is_memory(one)]
    kernel = next(function for function in defined if function.name == entry)
    borrowed = {variable.symbol for variable in used if not variable.constant}

    plan = Plan([])
    for position in sorted(arrays):
        if position < len(kernel.parameters):
            plan.origins.append(
                Origin(len(plan.origins), kernel.parameters[position], position, True)
            )
    for storage in [*reached, *inner]:
        plan.origins.append(Origin(len(plan.origins), storage, None, storage.name in borrowed))

    waits = record.threads_may_wait("\n".join(code[function.span] for function in defined))
    changes = [_without(each.span) for each in module.functions if each not in functions]
    for function in defined:
        changes += FunctionGuard(module, function, plan, keep_going or waits).splices()
    changes += _tag_parameters(module, functions)
    # A function that is passed a shared array has to see its name.
    lifted = [each for each in inner if each.space != "local"]
    changes += {_without(each.span) for each in lifted}
    start = min(each.span.start for part in (module.functions, module.variables) for each in part)
    declarations = dict.fromkeys(code[each.span] for each in lifted)
    preamble = "\n".join([*declarations, _support(plan, keep_going or waits)])
    text = code[:start] + preamble + spliced(code, changes)[start:]
    if rounding.multiplies(code):
        rounding.require_same(defined, text)
    constants = tuple(variable for variable in used if variable.constant)
    return GuardedPtx(text, plan, module.files, constants, waits)


def _require_self_contained(
    module: Module, functions: list[Function], reached: list[Storage]
) -> None:
    """Refuse what would mean something else in another module."""
    names = {function.name for function in functions}
    for function in functions:
        if not module.definition(function.name) and function.name not in _DRIVERS_OWN:
            raise UnguardedError(f"it calls {function.name}, which is linked in from elsewhere")
        others = (each for each in function.instructions if each.operation != "call")
        takes_address = any(
            name.text in names for each in others for name in names_in(*each.operands)
        )
        if function.calls_indirectly or takes_address:
            raise UnguardedError("it uses function pointers, which hold only in its own module")
    if any(storage.type.endswith("ref") for storage in reached):
        raise UnguardedError("it uses a texture or surface reference of its own module")


def _is_memory(statement: object) -> TypeGuard[Storage]:
    return isinstance(statement, Storage) and statement.space not in ("reg", "param")


def _tag_parameters(module: Module, functions: list[Function]) -> Iterator[Splice]:
    for function in functions:
        if module.definition(function.name) and (added := tags.added_parameters(function)):
            end = function.parameters_span.stop - 1
            yield Splice(end, end, added)


def _without(span: slice) -> Splice:
    return Splice(span.start, span.stop, "")


def _support(plan: Plan, carries_on: bool) -> str:
    """Return the record, the table of bounds, and the function that a thread reports by."""
    memory = f"""
.visible .global .align 8 .b8 {record.SYMBOL}[{plan.layout.size}];
.visible .const .align 8 .b8 {TABLE}[{8 * max(1, len(plan.words))}];
"""
    return memory + _REPORTER * carries_on


_REPORTER = f""".func {REPORT}(.param .b64 gm_p0, .param .b64 gm_p1, .param .b64 gm_p2)
{{
.reg .b64 gm_record, gm_slot, gm_origin, gm_distance;
ld.param.b64 gm_slot, [gm_p0];
ld.param.b64 gm_origin, [gm_p1];
ld.param.b64 gm_distance, [gm_p2];
{REPORTING}
{record.losing_patience("gm_record")}
ret;
}}
"""
