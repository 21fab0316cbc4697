"""What the plain rewrites of all libraries share: the names that they add, and their frame."""

from __future__ import annotations

import ast
import math
from collections import ChainMap
from collections.abc import Iterable
from types import ModuleType

from gridmagic.libraries.fused.grid import MAX_BLOCKS
from gridmagic.model.call import Call
from gridmagic.model.dialect import listed
from gridmagic.model.dimensions import AXES
from gridmagic.model.splices import fresh_name
from gridmagic.system.frames import locals_of

MAX_ADDED_LINES = 10

_HEADING = "# The grid is fused into x by hand. The divisions may make the kernel slower."


class PlainRewrite:
    """A text in the making, which has to run where a launch stands."""

    def __init__(self, call: Call, grid: ast.expr | None, words: Iterable[str]) -> None:
        """Take the grid's expression, if it is written out, and the kernel's own words."""
        self._call = call
        self.scope = ChainMap(dict(locals_of(call.frame)), call.frame.f_globals)
        self._taken = {*words, *self.scope}
        self._imports: list[str] = []
        self._grid, rank = self._read_grid(grid)
        self.sizes = [self.new_name(f"n{axis}") for axis in AXES[:rank]]
        """The variables that hold the grid: two or three."""

    @property
    def blocks(self) -> str:
        """The expression for the fused grid."""
        return " * ".join(self.sizes)

    def new_name(self, name: str) -> str:
        """Return a name that neither the kernel nor the launching code has."""
        self._taken.add(name := fresh_name(name, self._taken))
        return name

    def name_of(self, module: ModuleType, usual: str, statement: str) -> str:
        """Return the launching code's name for a module, or else import it by a statement."""
        known = [name for name, value in self.scope.items() if value is module]
        if public := [name for name in known if not name.startswith("_")]:
            return usual if usual in public else public[0]
        name = usual if usual not in self.scope else self.new_name(usual)
        self._imports.append(
            statement if statement.endswith(f" {name}") else f"{statement} as {name}"
        )
        return name

    def block_index(self, physical: str, divide: str) -> list[str]:
        """Return an expression for each axis of the block's index, given a language's division."""
        nx, ny, *deep = self.sizes
        x, rows = f"{physical} % {nx}", f"{physical} {divide} {nx}"
        return [x, f"{rows} % {ny}", f"{rows} {divide} {ny}"] if deep else [x, rows]

    def text(self, definition: str, lines_before: int, launch: str) -> str | None:
        """Join the parts, unless they add too many lines or one launch cannot hold the grid."""
        assignment = f"{', '.join(self.sizes)} = {self._grid}"
        text = "\n".join([_HEADING, *self._imports, definition, "", assignment, launch])
        is_short = text.count("\n") + 1 <= lines_before + MAX_ADDED_LINES
        return text if is_short and math.prod(self._call.grid) <= MAX_BLOCKS else None

    def _read_grid(self, grid: ast.expr | None) -> tuple[str, int]:
        """Return the text of the grid and its length; as numbers, where no length is in sight."""
        match grid:
            case ast.Tuple(elts=sizes) if listed(sizes):
                return ", ".join(map(ast.unparse, sizes)), len(sizes)
            case ast.Name(name) if isinstance(self.scope.get(name), tuple):
                return name, len(self.scope[name])
        rank = 3 if self._call.grid[2] > 1 else 2
        return ", ".join(map(str, self._call.grid[:rank])), rank
