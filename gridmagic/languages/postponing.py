"""Put off the statements of straight code that can wait, until another one depends on them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple, TypeVar

_Statement = TypeVar("_Statement")


class Effects(NamedTuple):
    """What a statement does to variables, and whether it does nothing else."""

    reads: frozenset[Hashable] = frozenset()
    writes: frozenset[Hashable] = frozenset()
    can_wait: bool = False


def postponed(
    statements: Iterable[_Statement], effects_of: Callable[[_Statement], Effects | None]
) -> Iterator[_Statement]:
    """Yield the statements in their new order. Nothing moves past one that has no ``Effects``."""
    waiting: dict[int, tuple[_Statement, set[int]]] = {}
    writer: dict[Hashable, int] = {}
    readers: dict[Hashable, list[int]] = {}
    for number, statement in enumerate(statements):
        effects = effects_of(statement)
        if effects is None:
            earlier = set(waiting)
        else:
            earlier = {writer[name] for name in effects.reads | effects.writes if name in writer}
            earlier.update(each for name in effects.writes for each in readers.pop(name, ()))
        if effects and effects.can_wait:
            waiting[number] = statement, earlier
            writer.update(dict.fromkeys(effects.writes, number))
            for name in effects.reads:
                readers.setdefault(name, []).append(number)
            continue
        due = {}
        while earlier:
            if (each := earlier.pop()) in waiting:
                due[each], before = waiting.pop(each)
                earlier |= before
        yield from map(due.__getitem__, sorted(due))
        yield statement
    yield from (statement for statement, _ in waiting.values())
