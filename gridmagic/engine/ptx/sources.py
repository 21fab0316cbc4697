"""The user's C++ behind a module of PTX."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

from gridmagic.engine.program import Site
from gridmagic.languages.ptx.syntax import Function, Instruction, Location, Module


class Sources:
    """Names each instruction by the user's own line, even if it was inlined from a header."""

    def __init__(self, module: Module, texts: Mapping[str, str]) -> None:
        """``texts`` holds the user's files by their paths or base names."""
        self._module = module
        self._names = {
            n: path if path in texts else PureWindowsPath(path).name
            for n, path in module.files.items()
        }
        self.texts = {n: texts[name] for n, name in self._names.items() if name in texts}
        self._lines = {n: re.split(r"\r\n?|\n", text) for n, text in self.texts.items()}

    def own(self, instruction: Instruction) -> Location | None:
        """Return the innermost place in the user's files that an instruction comes from."""
        places = instruction.location.outwards() if instruction.location else ()
        return next((one for one in places if one.file in self._lines and one.line), None)

    def site(self, place: Location | None, *details: Any, **named: Any) -> Site:
        file, line = (self._names.get(place.file, ""), place.line) if place else ("the PTX", 0)
        site = Site(file, line, *details, **named)
        site.source = self._line(place.file, line).strip() if place else ""
        return site

    def may_return_early(self, function: Function) -> bool:
        """Whether a kernel's source may have a ``return``. Its PTX does not show that."""
        places = [
            list(one.location.outwards())[-1] for one in function.instructions if one.location
        ]
        if not places or any(place.file not in self._lines for place in places):
            return True
        file, lines = places[0].file, [place.line for place in places if place.line] or [0]
        spanned = (self._line(file, line) for line in range(min(lines), max(lines) + 1))
        return any(re.search(r"\breturn\b", line) for line in spanned)

    def _line(self, file: int, line: int) -> str:
        lines = self._lines.get(file, [])
        return lines[line - 1] if 0 < line <= len(lines) else ""
