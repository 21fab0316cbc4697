"""Fixes for a race: an atomic for a read-modify-write, or a barrier."""

from __future__ import annotations

from collections.abc import Iterator

from gridmagic.fixes import flow
from gridmagic.fixes.kernel_text import KernelText
from gridmagic.fixes.proposal import Proposal
from gridmagic.fixes.scene import Scene
from gridmagic.languages.outline import Kind, Part
from gridmagic.model.finding import Finding
from gridmagic.model.splices import Splice


def use_atomic(scene: Scene, finding: Finding) -> Iterator[Proposal]:
    """Turn an addition to an element, in one statement or in two, into an atomic one."""
    kernel, dialect = scene.kernel, scene.call.kernel.dialect
    template = kernel.spell(dialect.language.atomic_add, dialect.modules) if kernel else None
    if kernel is None or template is None:
        return
    for assignment in _at_culprits(kernel, finding, "assignment"):
        target, statement = assignment.parts[0], assignment.parent
        if target.kind != "element" or statement is None or statement.parts != [assignment]:
            continue
        index = kernel.grammar.indices.join(map(kernel.of, target.parts)) or "0"
        index = f"({index})" if len(target.parts) > 1 and not kernel.grammar.end else index
        load = _load_before(kernel, statement, target)
        old = kernel.of(load.parts[0] if load else target)
        if (step := _step(kernel, assignment, old)) is None:
            continue
        atomic = template.format(array=target.label, index=index, value=step).rstrip(";")
        if load:
            splices = [
                Splice(load.parts[1].start, load.parts[1].end, atomic),
                kernel.remove(statement),
            ]
        else:
            splices = [Splice(assignment.start, assignment.end, atomic)]
        yield from scene.rewritten("Use an atomic", splices)


def add_barrier(scene: Scene, finding: Finding) -> Iterator[Proposal]:
    """Put a barrier between the two accesses, where every thread of a block gets to it."""
    kernel, dialect = scene.kernel, scene.call.kernel.dialect
    barrier = kernel.spell(dialect.language.barrier, dialect.modules) if kernel else None
    if kernel is None or barrier is None or len({one.block for one in finding.culprits}) != 1:
        return
    mentions = _at_culprits(kernel, finding, "element", "name")
    racing = [part for part in mentions if part.label == finding.array] or mentions
    if not racing:
        return
    first, last = (choose(racing, key=lambda part: part.start) for choose in (min, max))
    if _is_an_update(kernel, first, last):
        return  # Threads that store equal values would pass the trial, and still lose updates.
    common = (part for part in last.around() if part in first.around())
    for block in (part for part in common if _is_uniform(kernel, part)):
        earlier, later = (_child(block, part) for part in (first, last))
        if earlier is not later:
            yield from scene.rewritten("Add a barrier", [kernel.insert_before(later, barrier)])
        if (
            block.parent and block.parent.kind == "loop"
        ):  # One round of the loop races with the next.
            at_end = kernel.insert_after(block.parts[-1], barrier)
            yield from scene.rewritten("Add a barrier", [at_end])


def _is_an_update(kernel: KernelText, load: Part, store: Part) -> bool:
    """Whether each thread that loads an element stores what it made of it back there."""
    if not (store.is_target and store.parent and _same(kernel.of(load), kernel.of(store))):
        return False
    feeding = flow.origins(kernel.body, store.parent.parts[1:])
    is_fed = any(load in part.find("element") for part in feeding)
    return is_fed and flow.conditions(load) == flow.conditions(store)


def _at_culprits(kernel: KernelText, finding: Finding, *kinds: Kind) -> list[Part]:
    lines = sorted({culprit.line for culprit in finding.culprits})
    return list(dict.fromkeys(part for line in lines for part in kernel.at_line(line, *kinds)))


def _load_before(kernel: KernelText, statement: Part, element: Part) -> Part | None:
    """Return the ``seen = counts[b]`` that stands just before ``counts[b] = seen + 1``."""
    siblings = statement.parent.parts if statement.parent else [statement]
    for before in siblings[: siblings.index(statement)][-1:]:
        for load in before.find("assignment") if before.kind == "statement" else ():
            is_variable = load.label == "=" and load.parts[0].kind == "name"
            if is_variable and _same(kernel.of(load.parts[-1]), kernel.of(element)):
                return load
    return None


def _step(kernel: KernelText, assignment: Part, old: str) -> str | None:
    """Return what an assignment adds to an element whose value is spelt ``old``."""
    operator, value = assignment.label, assignment.parts[-1]
    if operator in ("++", "--"):
        return "1" if operator == "++" else "-1"
    if operator == "=" and value.kind == "binary":
        left, right = value.parts
        if value.label == "+" and _same(kernel.of(right), old):
            left, right = right, left
        if not _same(kernel.of(left), old):
            return None
        operator, value = f"{value.label}=", right
    elif not _same(kernel.of(assignment.parts[0]), old):
        return None
    reads = {part.label for part in value.find("name", "element")}
    if operator not in ("+=", "-=") or reads & {old, assignment.parts[0].label}:
        return None
    text = kernel.of(value)
    return text if operator == "+=" else f"-({text})" if value.parts else f"-{text}"


def _same(one: str, other: str) -> bool:
    return "".join(one.split()) == "".join(other.split())


def _is_uniform(kernel: KernelText, part: Part) -> bool:
    """Whether a part is a block that can take a statement, and all threads run it equally often."""
    if part.kind != "block" or part.label == "bare":
        return False
    loops = [outer for outer in part.around() if outer.kind == "loop"]
    jumps = [one for loop in loops for one in loop.find("statement") if one.label == "jump"]
    leaving = [one for one in jumps if next(o for o in one.around() if o.kind == "loop") in loops]
    deciding = [head for one in (part, *leaving) for head in flow.conditions(one)]
    return not flow.differs_by_thread(kernel.body, deciding)


def _child(block: Part, inner: Part) -> Part:
    return next(part for part in inner.around() if part.parent is block)
