"""Whether there is one argument for each parameter, and each is of the kind that it takes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.finding import Finding
from gridmagic.model.premises import notes_premises
from gridmagic.model.signature import Parameter
from gridmagic.model.wording import counted

_MAX_ITEMS = 256
"""The longest array that may stand for the arguments. The library makes a view of every item."""


@notes_premises
def argument_list(call: Call, device: Device) -> Iterator[Finding]:
    """Find a missing or surplus argument, and those that a raw kernel would misread."""
    parameters = call.kernel.parameters()
    if parameters is None:
        return
    if not call.lists_arguments:
        yield from _no_tuple(call, parameters)
        return
    if len(call.args) != len(parameters):
        yield _wrong_count(call, parameters)
    if len(call.args) >= len(parameters):
        from gridmagic.checks import raw_arguments  # It needs NumPy.

        raw = call.kernel.passes_raw_bytes
        judge = raw_arguments.judge if raw else raw_arguments.judge_elements
        for position, parameter in enumerate(parameters):
            for finding in judge(call, position, parameter):
                argument = call.arguments[position]
                array = argument.name if argument.shape else None
                yield replace(finding, array=array, argument=position)


def _no_tuple(call: Call, parameters: Sequence[Parameter]) -> Iterator[Finding]:
    shape = getattr(call.args, "shape", None)
    if shape is None and hasattr(call.args, "__len__"):
        return  # Any collection will do.
    items = shape[0] if shape else 0
    by_address = all(not each.type or each.type.pointers for each in parameters)
    if by_address and items == len(parameters) > 0:
        return  # Its rows make a full set of arrays.
    given = f"an array of shape {tuple(shape)}" if shape else f"of type {type(call.args).__name__}"
    library = call.kernel.dialect.name
    each = f", so {library} would pass each of its items as an argument" if shape else ""
    message = (
        f"The arguments are {given}, not a tuple{each}. The kernel takes {_listed(parameters)}. "
        "A tuple of one needs its comma: (a,)."
    )
    # The first item has the array's own address, so a kernel of one pointer gets what was meant.
    works = by_address and len(parameters) == 1 and 0 < items <= _MAX_ITEMS
    yield Finding("argument-count", "warning" if works else "error", message)


def _wrong_count(call: Call, parameters: Sequence[Parameter]) -> Finding:
    count = len(call.args)
    facts = f"The launch has {counted(count, 'argument')}; the kernel takes {_listed(parameters)}."
    if count < len(parameters):
        crash = call.kernel.dialect.alone("missing argument")
        packed = count == 1 and isinstance(call.args[0], tuple) and not call.kernel.passes_raw_bytes
        hint = " Pass them one by one, not as a tuple." if packed else ""
        return Finding("argument-count", "error", f"{facts}{crash}{hint}")
    if call.kernel.ignores_surplus:
        return Finding("argument-count", "warning", f"{facts} The surplus is ignored.")
    return Finding("argument-count", "error", facts)


def _listed(parameters: Sequence[Parameter]) -> str:
    names = [parameter.name for parameter in parameters if parameter.name]
    complete = names and len(names) == len(parameters)
    return f"{len(parameters)} ({', '.join(names)})" if complete else str(len(parameters))
