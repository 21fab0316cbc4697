"""Turns of phrase that the checks' messages share."""

from __future__ import annotations

from collections.abc import Sequence

from gridmagic.model.devices import Device


def dims(sizes: Sequence[int]) -> str:
    """Write a grid or block as a user would: a tuple with no trailing ones."""
    kept = list(sizes)
    while len(kept) > 1 and kept[-1] == 1:
        kept.pop()
    return str(tuple(kept))


def gpu(device: Device) -> str:
    """Name the device as the subject of a sentence."""
    return "this GPU" if device.present else f"the {device.name}"


def counted(number: int, noun: str) -> str:
    """Write ``1 block`` or ``1,024 blocks``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
