"""The ``%%gridcheck`` line: its options, and how it gives way to a plain cell."""

from __future__ import annotations

import argparse
import re
import shlex
from dataclasses import dataclass
from typing import NoReturn

from IPython.core.error import UsageError
from IPython.core.inputtransformer2 import TransformerManager

from gridmagic.core.flags import add_options
from gridmagic.model.options import Options
from gridmagic.model.splices import Splice

REST_OF_CELL = "# the lines below"
"""The body that the magic is given when the real one runs as a plain cell."""

_HEADER = re.compile(r"\A(\s*%%gridcheck)(?=\s|\Z)([^\r\n]*)")
_STACKED_HEADER = re.compile(r"(?:\s*%%.*\n)*\s*%%gridcheck(?!\S)")
_STATEMENT = re.compile(
    rf"get_ipython\(\)\.run_cell_magic\('gridcheck', .(.*)., {REST_OF_CELL!r}\)"
)


@dataclass(frozen=True)
class Settings:
    """What a magic line asks for."""

    options: Options
    quiet: bool


class _MagicParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        valid = " ".join(self.format_usage().split()[2:])
        raise UsageError(f"{message}\nValid options: {valid}")


_parser = _MagicParser("gridcheck", add_help=False, allow_abbrev=False)
add_options(_parser)
_DEVICE = re.compile(r"(--device[ =])(\w[\w.-]*(?: \w[\w.-]*)+)")
"""A name of several words, as in ``--device Tesla T4``."""


def parse(line: str) -> Settings:
    """Read the options on a magic line. Raises ``UsageError``, which lists the valid ones."""
    try:
        # A no-break space, as text copied from a slide or a web page has, is a space.
        quoted = _DEVICE.sub(r'\1"\2"', " ".join(line.split()))
        given = vars(_parser.parse_args(shlex.split(quoted, comments=True)))
        quiet = given.pop("quiet")
        return Settings(Options(**given), quiet)
    except ValueError as fault:
        _parser.error(str(fault))


def fuse_option(cell: str, standing: str) -> Splice:
    """Add ``--fuse`` to a cell's magic line; one without gets a line with the standing options."""
    if header := _STACKED_HEADER.match(cell):
        return Splice(header.end(), header.end(), " --fuse")
    newline = "\r\n" if "\r\n" in cell else "\n"
    return Splice(0, 0, f"%%gridcheck --fuse {standing}".rstrip() + newline)


def as_comment(line: str) -> str:
    """Turn the statement that a magic line became back into something that the user knows."""
    return _STATEMENT.sub(r"# %%gridcheck \1", line)


class HeaderTransformer:
    """Turn the magic line into a statement that starts the check, and leave the rest a plain cell.

    A magic that ran the body itself would break ``await``, shift line numbers, and report a
    failure as a success.
    """

    has_side_effects = True  # Keeps a terminal reading lines until the magic's closing blank one.

    def __init__(self, manager: TransformerManager) -> None:
        self._manager = manager

    def __call__(self, lines: list[str]) -> list[str]:
        first = _first_written(lines)
        header = _HEADER.match("".join(lines[first : first + 1]))
        if header is None:
            return lines
        start = (
            f"get_ipython().run_cell_magic('gridcheck', {header[2].strip()!r}, {REST_OF_CELL!r})\n"
        )
        body = lines[first + 1 :]
        # The body is treated as a cell of its own: it may be indented, or start with %%time.
        code = self._manager.transform_cell("".join(body)).splitlines(keepends=True)
        return [start, *["\n"] * (first + _first_written(body)), *code]


def _first_written(lines: list[str]) -> int:
    return next((i for i, line in enumerate(lines) if line.strip()), len(lines))
