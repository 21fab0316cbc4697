"""Parse a cell as the user typed it, magics and all, and find syntax nodes in its text."""

from __future__ import annotations

import ast
import functools
import itertools
import re
import warnings
from dataclasses import dataclass

_LINES = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")  # str.splitlines also splits at \f and more.
_MAGIC = re.compile(
    r"(?P<indent>[ \t]*)(?:(?P<target>[\w.,()\[\] \t]+=[ \t]*)?[%!]|\?|[\w.*]+\?+\s*$)"
)


@dataclass(frozen=True)
class Syntax:
    """A cell's text and its syntax tree, in which each magic is the constant ``...``."""

    text: str
    python: str
    """The text as it was parsed. It has the same lines, apart from the magics."""
    tree: ast.Module
    margin: str = ""
    """The indentation of the whole cell, which IPython ignores and ``python`` lacks."""

    @functools.cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @property
    def newline(self) -> str:
        """The line ending that the cell uses."""
        return "\r\n" if "\r\n" in self.text else "\n"

    def span(self, node: ast.stmt | ast.expr | ast.arg | ast.keyword) -> tuple[int, int]:
        """Return where a node starts and ends in ``text``."""
        end = self.offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return self.offset(node.lineno, node.col_offset), end

    def offset(self, line: int, column: int | None = None) -> int:
        """Convert a position as ``ast`` counts it; with no column, the start of the line."""
        start = self._starts[line - 1]
        if column is None:
            return start
        written = self.lines[line - 1]
        code = written.removeprefix(self.margin)
        return start + len(written) - len(code) + len(code.encode()[:column].decode())

    @functools.cached_property
    def _starts(self) -> list[int]:
        return [0, *itertools.accumulate(map(len, self.lines))]


@functools.lru_cache(maxsize=256)
def read(text: str) -> Syntax | None:
    """Parse a cell or a file. Return ``None`` if it is not Python, even without its magics."""
    lines = split_lines(text)
    code = (line for line in lines if line.strip() and not line.lstrip().startswith(("%%", "#")))
    margin = indentation(next(code, ""))
    lines = [line.removeprefix(margin) for line in lines]
    start = 0
    while True:
        python = "".join(lines[start:])
        try:
            with warnings.catch_warnings():  # Python has warned already, when the cell ran.
                warnings.simplefilter("ignore")
                tree = ast.parse(python)
            magic = None
            if not start:
                return Syntax(text, python, tree, margin)
        except (SyntaxError, ValueError) as error:
            # Only the parser knows a magic from a line of a string, or from `% n` in brackets.
            magic = _mask_magic(lines, start + (getattr(error, "lineno", None) or 1) - 1)
            if magic is None and not start:
                return None
        if magic is None:
            start = 0
        elif not indentation(lines[magic]):  # Look for the next one from here, to save time.
            start = magic


def split_lines(text: str) -> list[str]:
    """Split text where Python does, keeping the line endings."""
    return _LINES.findall(text)


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _mask_magic(lines: list[str], number: int) -> int | None:
    """Replace the magic on a line, if there is one, and return the line that it starts on."""
    while 0 < number < len(lines) and lines[number - 1].rstrip().endswith("\\"):
        number -= 1
    magic = _MAGIC.match(lines[number]) if number < len(lines) else None
    if magic is None:
        return None
    replacement = f"{magic['indent']}{magic['target'] or ''}...\n"
    for position in range(number, len(lines)):
        continued = lines[position].rstrip().endswith("\\")
        lines[position], replacement = replacement, "\n"
        if not continued:
            break
    return number
