"""``%%gridcheck``, ``%gridcheck`` and ``%gridfix``."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell

from gridmagic.core import cpu_mode
from gridmagic.core.report import Report
from gridmagic.notebook import header, tracebacks
from gridmagic.notebook.click import edits_of, together_with
from gridmagic.notebook.kept import name_of
from gridmagic.notebook.session import Session


class GridMagics:
    """The extension, as loaded into one shell."""

    def __init__(self, shell: InteractiveShell) -> None:
        self.session = Session(shell)
        self._shell: Any = shell
        self._loaded = ExitStack()
        self._loaded.enter_context(self.session.attached())
        self._loaded.enter_context(tracebacks.trimmed(shell, self.session.will_report))

        transformer = header.HeaderTransformer(self._shell.input_transformer_manager)
        self._shell.input_transformers_cleanup.insert(0, transformer)
        self._loaded.callback(self._shell.input_transformers_cleanup.remove, transformer)

        for kind, name, magic in (
            ("cell", "gridcheck", self.check_cell),
            ("line", "gridcheck", self.check_every_cell),
            ("line", "gridfix", self.show_fixes),
        ):
            self._shell.register_magic_function(magic, kind, name)
            self._loaded.callback(self._shell.magics_manager.magics[kind].pop, name, None)

        if notice := self._loaded.enter_context(cpu_mode.where_there_is_no_gpu()):
            print(notice)

    def unload(self) -> None:
        self._loaded.close()

    def check_cell(self, line: str, cell: str) -> None:
        """Check and draw every CUDA kernel launch that this cell makes.

        Usage::

            %%gridcheck [options]
            kernel[grid, block](a)

        An empty launch is skipped. A launch that is certainly wrong raises
        gridmagic.LaunchError before it runs, and the report offers a fix where there is a sure
        one (see %gridfix). In all else the cell is a plain cell.
        gridmagic.last_report() returns the report afterwards.

        Options:

        --empty skip|error  What a zero grid dimension does. The default is skip.
        --fuse              Run an over-limit grid fused into x, editing nothing.
        --trace             On a GPU, first replay each launch on host copies, to find bad
                            indices and races. In CPU mode, launches are always traced.
        --dry-run           Check and draw, but launch nothing and raise nothing. Needs no GPU,
                            and NumPy arrays may stand in for CuPy's.
        --strict            Raise for warnings as for errors.
        --device NAME       Judge against a named GPU, such as T4, A100, H100 or sm_89. The
                            default is the current GPU, or a T4 where there is none.
        --ignore CODE       Drop the warnings and notes with this code. Repeatable.
        --bounds first|all|off
                            Which launches have their indices checked on a GPU. The default is
                            the first of each kernel, call site and argument shapes.
        --keep-going        Record a bad index and drop its access, where it would raise.
        --no-fixes          Offer no fixes, as for an exercise.
        --quiet             Show the report only if it has a warning or an error.

        To check every cell, use %gridcheck on.
        """
        if cell == header.REST_OF_CELL:
            self.session.start(header.parse(line), asked=True)
        else:  # Called by a program, such as a notebook exported as a script.
            self._shell.run_cell(f"%%gridcheck {line}\n{cell}").raise_error()

    def check_every_cell(self, line: str) -> None:
        """Check every cell from here on, or stop doing so.

        Usage::

            %gridcheck on [options]
            %gridcheck off

        The options are those of %%gridcheck; a cell's own %%gridcheck line replaces them. Cells
        that launch nothing show nothing.
        """
        switch, options = (*line.split(maxsplit=1), "", "")[:2]
        if switch == "on":
            self.session.standing = header.parse(options)
            self.session.history.standing_options = options
            self.session.start(self.session.standing, asked=False)
        elif switch == "off" and options[:1] in ("", "#"):
            self.session.standing = None
            self.session.finish()
        else:
            raise UsageError(
                "Write `%gridcheck on [options]` or `%gridcheck off`; "
                "to check one cell, start it with `%%gridcheck`."
            )

    def show_fixes(self, line: str) -> None:
        """Print the fixes of the last report that offered any, to paste over the old cells.

        Usage::

            %gridfix

        A fused grid is also printed as a person would write it, with no need of gridmagic.
        """
        report = self.session.last_with_fixes
        if report is None:
            raise UsageError("No fix has been offered: no checked launch had a finding with one.")
        print(
            "\n\n".join(
                f"# ---- {title} ----\n{text.strip(chr(10))}" for title, text in _fixed(report)
            )
        )


def _fixed(report: Report) -> Iterator[tuple[str, str]]:
    """Yield a heading and a text for each cell that each button would edit."""
    for fixes in dict.fromkeys(tuple(together_with(fix, report)) for fix in report.fixes):
        trial = f" ({fixes[0].trial})" if fixes[0].trial else ""
        for edit in edits_of(fixes):
            yield f"{fixes[0].title}{trial}: the new text of {name_of(edit.cell)}", edit.after
        for plain in dict.fromkeys(filter(None, (fix.plain for fix in fixes))):
            yield "Or, without gridmagic", plain
