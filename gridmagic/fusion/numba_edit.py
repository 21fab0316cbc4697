"""Write a Numba rewrite into the cells that define the kernel and its device functions."""

from __future__ import annotations

import ast
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType
from typing import Any

from numba import types

from gridmagic import cpu, cudasim
from gridmagic.call import Call
from gridmagic.cells import Cell, Notebook
from gridmagic.fusion.editor import Editor, Splice, current_cells, spliced, syntax_of
from gridmagic.fusion.errors import NotEditableError
from gridmagic.fusion.numba_copy import declared_signatures, is_device_function
from gridmagic.fusion.numba_graph import HELPER, CallGraph, Function
from gridmagic.fusion.numba_splices import Splicer
from gridmagic.fusion.statements import holders, names_in_use, statements_of
from gridmagic.launch import Rewrite
from gridmagic.reading import python_source
from gridmagic.reading.cell_syntax import Syntax, read


@dataclass
class _Place:
    """Where a function is defined."""

    cell: Cell
    syntax: Syntax
    definition: ast.FunctionDef
    outermost: ast.FunctionDef
    """The factory around the definition, or else the definition itself."""


def rewrite(graph: CallGraph, call: Call, notebook: Notebook) -> Rewrite:
    """Return the edits. Raises ``NotEditableError`` unless they are right for every later use."""
    _check_holds_as_text(graph)
    places = {function: _locate(function, notebook) for function in graph.rewritten}
    home = places[graph.kernel]
    kernel_names = holders(graph.kernel.target, notebook.namespace)
    _check_launch_follows({home.outermost.name, *kernel_names}, call, notebook)
    _check_no_attribute_is_set(kernel_names, notebook)
    editor = Editor(notebook, HELPER)
    changes: dict[Cell, list[Splice]] = defaultdict(list)
    for function, place in places.items():
        if place.outermost not in (place.definition, home.outermost):
            raise NotEditableError(f"{function.name} comes from a factory of its own")
        _check_header_is_current(place, notebook)
        _check_stays_callable(function, notebook)
        changes[place.cell] += _change(function, place, function is graph.kernel, editor)
    _check_factory(graph, home)
    for cell, splices in changes.items():
        editor.change(cell, splices)

    definitions = dict.fromkeys(_edited(place, changes[place.cell]) for place in places.values())
    rebind = [editor.helper_text(), *definitions]
    if home.outermost is not home.definition:  # A new call could give the factory other arguments.
        rebind[:0] = [f"{name} = __import__('gridmagic').fuse({name})" for name in kernel_names]
    for function, place in places.items():
        if place.outermost is place.definition:
            own, names = place.definition.name, holders(function.target, notebook.namespace)
            rebind += [f"{name} = {own}" for name in names if name != own]
    return Rewrite(editor.edits(), "\n".join(rebind) + "\n")


def _change(function: Function, place: _Place, is_kernel: bool, editor: Editor) -> list[Splice]:
    """Return the splices for one function, and ask the editor for the helpers that they use."""

    def helper(name: str) -> str:
        editor.require(place.cell, place.outermost, name)
        return editor.names[name]

    splicer = Splicer(function, place.syntax, place.definition)
    splices = list(splicer.splices(helper("unfuse") if function.reads else ""))
    if any("#" in place.syntax.text[start:end] for start, end, _ in splices):
        raise NotEditableError("a comment stands within an expression that is replaced")
    if function.parameter:
        return splices

    decorator, syntax = _jit_decorator(function, place), place.syntax
    device = is_device_function(function.target)
    if is_kernel or not (device or _returns_a_value(place.definition)):
        start = syntax.offset(decorator.lineno)
        indent = syntax.text[start : syntax.text.index("@", start)]
        splices.append(Splice(start, start, f"{indent}@{helper('fused_kernel')}{syntax.newline}"))
    if isinstance(decorator, ast.Call):
        named = [keyword.value for keyword in decorator.keywords if keyword.arg == "func_or_sig"]
        for signature in (*decorator.args[:1], *named):
            start, end = syntax.span(signature)
            splices.append(Splice(start, start, f"{helper('fused_signature')}("))
            splices.append(Splice(end, end, ", device=True)" if device else ")"))
    return splices


def _jit_decorator(function: Function, place: _Place) -> ast.expr:
    match place.definition.decorator_list:
        case [ast.Call(name, arguments, keywords) as decorator]:
            unpacked = any(isinstance(one, ast.Starred) for one in arguments) or any(
                keyword.arg is None for keyword in keywords
            )
            plain = not unpacked and all(_may_be_signature(function, one) for one in arguments)
        case [name as decorator]:
            plain = True
        case _:
            raise NotEditableError(f"{function.name} does not have one decorator")
    on_its_line = place.syntax.lines[decorator.lineno - 1].lstrip().startswith("@")
    if not (plain and on_its_line and function.source.cuda_name(name) == "jit"):
        raise NotEditableError(f"{function.name} is not plainly decorated with cuda.jit")
    return decorator


def _may_be_signature(function: Function, node: ast.expr) -> bool:
    return ast.unparse(node) != "None" and function.source.resolve(node) is not None


def _locate(function: Function, notebook: Notebook) -> _Place:
    source, namespace = function.source, notebook.namespace
    filename = source.function.__code__.co_filename
    if source.function.__globals__ is not namespace or filename == "<string>":  # From exec.
        raise NotEditableError(f"{function.name} is not defined in the notebook")
    origin = notebook.cell_of(filename)
    cells = (cell for cell in current_cells(notebook) if source.tree.name in _as_parsed(cell))
    wanted = _shape(source.tree)
    for cell in sorted(cells, key=lambda cell: origin is None or cell.id != origin.id):
        syntax = read(cell.text)
        found = [
            _Place(cell, syntax, definition, outermost)
            for outermost in (python_source.same_scope(syntax.tree) if syntax else ())
            if syntax and isinstance(outermost, ast.FunctionDef)
            for definition in _definitions(outermost)
            if definition.name == source.tree.name and _shape(definition) == wanted
        ]
        if len(found) == 1 and _is_in_effect(function, found[0], namespace):
            return found[0]
    raise NotEditableError(f"no cell holds the definition of {function.name}")


def _as_parsed(cell: Cell) -> str:
    """Spell a cell's names as Python does, which takes the micro sign for a Greek mu."""
    return unicodedata.normalize("NFKC", cell.text)


def _is_in_effect(function: Function, place: _Place, namespace: dict[str, Any]) -> bool:
    """Whether running the edited definition would replace this very function."""
    bound = namespace.get(place.outermost.name)
    if place.outermost is place.definition:
        return bound is function.target
    factory = getattr(getattr(bound, "__wrapped__", bound), "__code__", None)
    code = function.source.function.__code__
    return isinstance(factory, CodeType) and code in python_source.nested_code(factory)


def _check_holds_as_text(graph: CallGraph) -> None:
    """Leave to ``--fuse``, which verifies every use, what was verified for this use alone."""
    if graph.opaque:
        raise NotEditableError(f"{graph.opaque[0]} may read the grid under other types")
    if not all(read.literal for function in graph.rewritten for read in function.reads):
        raise NotEditableError("the number of dimensions is a variable")
    kernel = graph.kernel.target
    if len(graph.rewritten) > 1 and not (
        cudasim.made(kernel) or cpu.is_on() or hasattr(kernel, "fold_argument_types")
    ):
        raise NotEditableError("this Numba has no default arguments in device functions")


def _check_launch_follows(rebound: set[str], call: Call, notebook: Notebook) -> None:
    """See that the launch would find the new kernel, and not the old one in some container."""
    running = read(notebook.history()[-1].text)
    nodes = ast.walk(running.tree) if running else ()
    named = {node.id for node in nodes if isinstance(node, ast.Name)}
    if rebound.isdisjoint(named | names_in_use(call, notebook.namespace)):
        raise NotEditableError("the kernel is not launched by its name")


def _check_no_attribute_is_set(kernel_names: list[str], notebook: Notebook) -> None:
    """See that the notebook has given the kernel nothing that a new definition would lack."""
    for node in (node for one in statements_of(notebook) for node in ast.walk(one.node)):
        match node:
            case (
                ast.Attribute(ast.Name(name), ctx=ast.Store())
                | ast.Attribute(ast.Name(name), "extensions" | "targetoptions")
                | ast.Call(ast.Name("setattr"), [ast.Name(name), *_])
            ) if name in kernel_names:
                raise NotEditableError(f"an attribute of {name} is set")


def _check_header_is_current(place: _Place, notebook: Notebook) -> None:
    """See that defining a function again would give it the same signature and defaults."""
    definition = place.outermost
    header = (*definition.decorator_list, definition.args)
    names = {node.id for part in header for node in ast.walk(part) if isinstance(node, ast.Name)}
    for statement in reversed(statements_of(notebook)):
        for node in reversed(list(python_source.same_scope(statement.node))):
            if statement.cell == place.cell and getattr(node, "lineno", 0) == definition.lineno:
                return
            if isinstance(node, ast.Name) and python_source.bound_name(node) in names:
                raise NotEditableError(f"{node.id} has been assigned since {definition.name} was")


def _check_stays_callable(function: Function, notebook: Notebook) -> None:
    """See that nothing calls a kernel whose explicit signatures would come to need ``fused``."""
    if declared_signatures(function.target) and not is_device_function(function.target):
        call = re.compile(rf"(?<!def )\b{function.name}\(")
        if any(call.search(cell.text) for cell in current_cells(notebook)):
            raise NotEditableError(f"other kernels may call {function.name}")


def _check_factory(graph: CallGraph, home: _Place) -> None:
    """See that every kernel from this factory calls the functions that this one does."""
    binders = defaultdict(list)
    for node in ast.walk(home.outermost):
        binders[python_source.bound_name(node)].append(node)
    for function in graph.kernel.reachable():
        source, code = function.source, function.source.function.__code__
        if function in graph.rewritten or _shape(source.tree) in map(
            _shape, _definitions(home.outermost)
        ):
            for name in code.co_freevars:
                value = source.lookup(name)
                fixed = len(binders[name]) == 1 and isinstance(
                    binders[name][0], ast.FunctionDef | ast.alias
                )
                if not (fixed or _is_data(value)):
                    raise NotEditableError(f"another kernel from its factory has another {name}")


def _is_data(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_data, value))
    if isinstance(value, type):  # A scalar type, as np.float32 is.
        return value.__module__ in ("builtins", "numpy")
    return isinstance(value, types.Type) or not (callable(value) or hasattr(value, "__spec__"))


def _edited(place: _Place, splices: list[Splice]) -> str:
    """Return the outermost definition, as changed, and with no indentation."""
    after = syntax_of(Cell(spliced(place.cell.text, splices)))
    position = list(_definitions(place.syntax.tree)).index(place.outermost)
    return ast.unparse(list(_definitions(after.tree))[position])


def _definitions(node: ast.AST) -> Iterator[ast.FunctionDef]:
    return (one for one in ast.walk(node) if isinstance(one, ast.FunctionDef))


def _shape(definition: ast.FunctionDef) -> str:
    """Describe a definition, but for the white space that IPython trims in its docstring."""
    return re.sub(r"\s|\\[nt]", "", ast.dump(definition))


def _returns_a_value(definition: ast.FunctionDef) -> bool:
    nodes = (node for one in definition.body for node in python_source.same_scope(one))
    return any(isinstance(node, ast.Return) and node.value for node in nodes)
