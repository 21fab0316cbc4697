"""The options of ``%%gridcheck`` and :func:`gridmagic.check`."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, get_args

from gridmagic.model import devices
from gridmagic.model.finding import CODES

Empty = Literal["skip", "error"]
Bounds = Literal["first", "all", "off"]


@dataclass(frozen=True)
class Options:
    """How launches are judged. Raises ``ValueError``, listing the valid values, for a bad one."""

    empty: Empty = "skip"
    fuse: bool = False
    trace: bool = False
    dry_run: bool = False
    strict: bool = False
    device: str | None = None
    ignore: Collection[str] = ()
    bounds: Bounds = "first"
    keep_going: bool = False
    fixes: bool = True

    def __post_init__(self) -> None:
        _require("empty", self.empty, get_args(Empty))
        _require("bounds", self.bounds, get_args(Bounds))
        for code in self.ignore:
            _require("ignore", code, CODES)
        if self.device is not None:
            devices.named(self.device)


def _require(option: str, value: object, valid: Collection[str]) -> None:
    if value not in valid:
        raise ValueError(f"{value!r} is no value for {option}; choose from {', '.join(valid)}")
