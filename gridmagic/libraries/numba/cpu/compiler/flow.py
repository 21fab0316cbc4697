"""What the scheduler needs to know of a function's control flow."""

from __future__ import annotations

import ast
import inspect
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from types import CodeType
from typing import Any

from numba.core import ir


def in_program_order(graph: Any) -> list[int]:
    """Order a graph's blocks so that every jump but a loop's own goes forward.

    What follows a loop comes after the whole of its body.
    """

    def successors(label: int) -> Iterator[int]:
        loop = graph.loops().get(label)
        yield from sorted(loop.exits, reverse=True) if loop else ()
        yield from sorted((target for target, _ in graph.successors(label)), reverse=True)

    entry = graph.entry_point()
    finished, seen, path = [], {entry}, [(entry, successors(entry))]
    while path:
        label, rest = path[-1]
        if (following := next((each for each in rest if each not in seen), None)) is None:
            finished.append(label)
            path.pop()
        else:
            seen.add(following)
            path.append((following, successors(following)))
    return finished[::-1]


def names_read(inst: Any) -> set[str]:
    """Return the variables that a statement reads."""
    node = inst.value if isinstance(inst, ir.Assign) else inst
    read = node.list_vars() if isinstance(node, ir.Inst) else [node]
    return {each.name for each in read if isinstance(each, ir.Var)}


def advances(loop: Any, blocks: dict[int, Any], live: set[str]) -> bool:
    """Whether a loop's exits test a variable that each turn computes from its last value.

    ``live`` holds the variables that are live as a turn starts.
    """
    inputs: dict[str, set[str]] = defaultdict(set)
    tested: set[str] = set()
    for label in loop.body:
        for inst in blocks[label].find_insts(ir.Assign):
            inputs[inst.target.name] |= names_read(inst)
        if not loop.body.issuperset(blocks[label].terminator.get_targets()):
            tested |= names_read(blocks[label].terminator)

    def sources(names: Iterable[str]) -> set[str]:
        found, fresh = set(), set(names)
        while fresh:
            found |= fresh
            fresh = {source for name in fresh for source in inputs[name]} - found
        return found

    return any(name in sources(inputs[name]) for name in sources(tested) & live)


def is_early_return(function: Any, loc: Any) -> bool:
    """Whether a function returns here by a ``return`` before its end. With no source, it may."""
    lines = _early_returns(function.__code__)
    return lines is None or loc.line in lines


@lru_cache(maxsize=64)
def _early_returns(code: CodeType) -> set[int] | None:
    try:
        lines, first = inspect.getsourcelines(code)
        definition = ast.parse(textwrap.dedent("".join(lines))).body[0]
    except (OSError, SyntaxError):
        return None
    last = getattr(definition, "body", [None])[-1]
    return {
        first - 1 + line
        for node in ast.walk(definition)
        if isinstance(node, ast.Return) and node is not last
        for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
    }
