"""A launch with a finding, together with the text of the notebook that it came from."""

from __future__ import annotations

import ast
from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from gridmagic.checks import written
from gridmagic.fixes.evaluation import Evaluator, UnknownError
from gridmagic.fixes.kernel_text import KernelText, kernel_text
from gridmagic.fixes.proposal import Proposal
from gridmagic.fixes.trees import Trees, in_function
from gridmagic.model.call import Call
from gridmagic.model.cells import Notebook, dropped_lines
from gridmagic.model.dialect import LaunchSyntax
from gridmagic.model.dimensions import as_dim3
from gridmagic.model.fix import Binding, Edit, merged
from gridmagic.model.launch import CallSite
from gridmagic.model.splices import Splice
from gridmagic.system.frames import locals_of


class Scene:
    """It reads the launching frame, so use it before that moves on."""

    def __init__(self, call: Call, site: CallSite, notebook: Notebook) -> None:
        self.call, self.notebook = call, notebook
        self.trees = Trees(notebook)
        self._variables = ChainMap(dict(locals_of(call.frame)), call.frame.f_globals)
        self.evaluator = Evaluator(self.trees.definition, self._variables)
        self.node, self.launch = self._find_launch(site)
        """The launch's expression and its parts; ``None`` unless it is written in a cell."""

    @cached_property
    def kernel(self) -> KernelText | None:
        return kernel_text(self.call.kernel, self.notebook)

    def axes(self, sizes: ast.expr | None) -> list[ast.expr]:
        """Return the expression for each axis of a grid or a block."""
        written = sizes and self.trees.followed(sizes)
        return list(written.elts) if isinstance(written, ast.Tuple) else [sizes] if sizes else []

    def reconfigured(self, title: str, edits: Iterable[Edit]) -> Iterator[Proposal]:
        """Propose edits to the launch's configuration, if what they come to can be worked out."""
        combined = merged(edits)
        if not combined or not self._reads_as_launched:
            return
        trees = Trees(self.notebook, combined)
        evaluator = Evaluator(trees.definition, self._variables)
        launch = self._launch_after(combined, trees)
        try:
            grid, block = evaluator.value(launch.grid), evaluator.value(launch.block)
            shared_mem = evaluator.value(launch.shared_mem) if launch.shared_mem else 0
        except UnknownError:
            return
        call = {"given_grid": grid, "given_block": block, "shared_mem": shared_mem}
        yield Proposal(title, combined, call, bindings=self._bindings(evaluator, trees))

    def rewritten(self, title: str, splices: Sequence[Splice]) -> Iterator[Proposal]:
        """Propose changes to the kernel's text, if they can be made in its cell."""
        if self.kernel and splices and (changed := self.kernel.changed(splices)):
            yield Proposal(title, (changed[0],), body=changed[1])

    @cached_property
    def _reads_as_launched(self) -> bool:
        """Whether the text as it stands comes to the grid and block that were given."""
        try:
            return self.launch is not None and (self.call.grid, self.call.block) == tuple(
                as_dim3(self.evaluator.value(part))
                for part in (self.launch.grid, self.launch.block)
            )
        except UnknownError:
            return False

    def _find_launch(self, site: CallSite) -> tuple[ast.Call | None, LaunchSyntax | None]:
        if (cell := self.notebook.cell_of(site.file)) is None:
            return None, None
        line, running = site.line + dropped_lines(cell), written.launching_call(self.call)
        found = [
            (node, launch)
            for node in ast.walk(self.trees.of(cell))
            if isinstance(node, ast.Call)
            and node.lineno <= line <= (node.end_lineno or 0)
            and (running is None or _columns(node) == _columns(running))
            and (launch := self.call.kernel.dialect.read_launch(node, self.trees.followed))
        ]
        return found[0] if len(found) == 1 else (None, None)

    def _launch_after(self, edits: Sequence[Edit], trees: Trees) -> LaunchSyntax:
        """Find the launch in the edited text, by where it ends."""
        assert self.node is not None
        cell, _, end = self.trees.span(self.node)
        own = (splice for edit in edits if edit.cell == cell for splice in edit.splices)
        end += sum(len(one.text) - (one.end - one.start) for one in own if one.end < end)
        calls = (node for node in ast.walk(trees.of(cell)) if isinstance(node, ast.Call))
        node = next(node for node in calls if trees.span(node).end == end)
        launch = self.call.kernel.dialect.read_launch(node, trees.followed)
        assert launch is not None
        return launch

    def _bindings(self, evaluator: Evaluator, trees: Trees) -> tuple[Binding, ...]:
        """Return the globals of other cells that an edit gives new values."""
        running, namespace = self.notebook.history()[-1], self.notebook.namespace
        return tuple(
            Binding(name, partial(constant, value), cell)
            for node, (name, value) in evaluator.assigned.items()
            if (cell := trees.origin(node)[0]) != running
            and not in_function(node)
            and repr(value) != repr(namespace.get(name))
        )


def constant(value: Any, present: object) -> Any:
    """The new value of a binding that does not depend on the present one."""
    return value


def _columns(node: ast.Call) -> tuple[int, int | None]:
    return node.col_offset, node.end_col_offset
