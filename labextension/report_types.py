"""Write the view's TypeScript types from the dataclasses whose fields the report's JSON lists.

``npm run build`` runs this, and a test fails while its output is stale.
"""

from __future__ import annotations

import dataclasses
import types
import typing
from pathlib import Path
from typing import Any

from gridmagic.model.devices import Device
from gridmagic.model.fix import Fix
from gridmagic.model.launch import Launch, Trace
from gridmagic.model.occupancy import Occupancy
from gridmagic.model.overlay import Overlay

TARGET = Path(__file__).parent / "src" / "view" / "records.d.ts"

_HEADER = """\
/** Written by `report_types.py` from Python's dataclasses. Do not edit it. */

import type { Fix } from './report';
import type { Trace } from './trace/data';
"""
_NAMES = {bool: "boolean", int: "number", float: "number", str: "string", type(None): "null"}
_NAMES |= {Fix: "Fix", Trace: "Trace"}  # Their JSON is not a list of their fields.
_WORKED_OUT = {Launch: {"occupancy": Occupancy | None, "overlays": list[Overlay]}}
"""What the JSON has besides a record's fields."""


def source() -> str:
    """Return an interface for a launch, a device, and each record that those hold."""
    records: list[type] = [Launch, Device]
    interfaces = []
    for record in records:  # The list grows as fields name further records.
        hints = typing.get_type_hints(record)
        # A field that a record's repr leaves out is left out of the JSON too.
        listed = {each.name: hints[each.name] for each in dataclasses.fields(record) if each.repr}
        listed |= _WORKED_OUT.get(record, {})
        fields = [f"  {name}: {_spelt(hint, records)};\n" for name, hint in listed.items()]
        interfaces.append(f"export interface {record.__name__} {{\n{''.join(fields)}}}\n")
    return "\n".join([_HEADER, *interfaces])


def _spelt(hint: Any, records: list[type]) -> str:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hasattr(hint, "_fields"):  # JSON writes a named tuple as a list.
        origin, arguments = tuple, tuple(typing.get_type_hints(hint).values())
    if origin is None:
        if hint not in _NAMES and hint not in records:
            records.append(hint)
        return _NAMES.get(hint, hint.__name__)
    if origin is typing.Literal:
        return " | ".join(map(repr, arguments))
    parts = [_spelt(argument, records) for argument in arguments if argument is not ...]
    if origin in (typing.Union, types.UnionType):
        return " | ".join(parts)
    if origin is tuple and ... not in arguments:
        return f"[{', '.join(parts)}]"
    if len(parts) == 2:
        return f"Partial<Record<{', '.join(parts)}>>"
    return f"Array<{parts[0]}>"


if __name__ == "__main__":
    TARGET.write_text(source(), "utf-8")
