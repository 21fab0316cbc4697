"""A Python function's source, and the objects that the names in it mean."""

from __future__ import annotations
import __future__

import ast
import builtins
import functools
import hashlib
import linecache
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, Final

from gridmagic.languages.python import syntax as cell_syntax

UNKNOWN: Final = object()
"""What an expression resolves to when only running the function would tell."""

_HOMES = ("numba.cuda", "numba_cuda_mlir.cuda", "cupyx.jit")
"""The modules that give CUDA's names to a kernel in Python. They spell them much alike."""
_NAMESPACES = ("atomic", "cg", "const", "fp16", "libdevice", "local", "shared")
"""The members of ``numba.cuda`` that hold device functions of their own."""


class NoSourceError(LookupError):
    """No text could be found that compiles to a function's code."""


@dataclass(frozen=True, eq=False)
class Source:
    """A function's definition. Get one from :func:`read`."""

    function: FunctionType
    tree: ast.FunctionDef
    """Shared between readers, so copy it before changing it. A lambda appears as a ``def``."""
    text: str
    """The whole file or cell, which the positions in ``tree`` refer to."""

    def resolve(self, node: ast.AST) -> Any:
        """Return the object that a name or dotted name means now, or ``UNKNOWN``.

        That covers globals, built-ins, closure variables, and local variables that are only ever
        another name for one of those, as after ``block = cuda.blockIdx``.
        """
        match self.unaliased(node):
            case ast.Name(name) if name not in self.bindings:
                return self.lookup(name)
            case ast.Attribute(value, attribute) if (owner := self.resolve(value)) is not UNKNOWN:
                return getattr(owner, attribute, UNKNOWN)
        return UNKNOWN

    def cuda_name(self, node: ast.AST) -> str | None:
        """Return what an expression is called in ``numba.cuda``, under whatever alias it goes.

        Such as ``"grid"``, ``"blockIdx.x"`` or ``"shared.array"``; ``""`` for the module itself.
        """
        node = self.unaliased(node)
        if (name := cuda_name_of(self.resolve(node))) is not None:
            return name
        # The simulator's numba.cuda lacks most of its names until a kernel runs.
        if isinstance(node, ast.Attribute) and (owner := self.cuda_name(node.value)) is not None:
            return f"{owner}.{node.attr}".lstrip(".")
        return None

    def lookup(self, name: str) -> Any:
        """Return the value of a name that is not local to the function, or ``UNKNOWN``."""
        if (cell := cells_of(self.function).get(name)) is None:
            return self.function.__globals__.get(name, vars(builtins).get(name, UNKNOWN))
        try:
            return cell.cell_contents
        except ValueError:  # The enclosing function has not assigned it yet.
            return UNKNOWN

    def unaliased(self, node: ast.AST) -> ast.AST:
        """Return the dotted name that a local variable stands for; anything else as it is."""
        return self.aliases.get(node.id, node) if isinstance(node, ast.Name) else node

    @functools.cached_property
    def bindings(self) -> dict[str, list[ast.expr | None]]:
        """For each local name, the expressions assigned to it; ``None`` for any other binding."""
        assigned = {
            target: value
            for node in self.walk()
            if isinstance(node, ast.Assign)
            for written in node.targets
            for target, value in _pairs(written, node.value)
        }
        found: dict[str, list[ast.expr | None]] = defaultdict(list)
        for node in (*ast.walk(self.tree.args), *self.walk()):
            if name := bound_name(node):
                found[name].append(assigned.get(node))
        return dict(found)

    @functools.cached_property
    def aliases(self) -> dict[str, ast.expr]:
        """The local variables that only ever hold one dotted name from outside the function."""
        found: dict[str, ast.expr] = {}
        for name, values in self.bindings.items():
            first = root = values[0]
            while isinstance(root, ast.Attribute):
                root = root.value
            if (
                first is not None
                and isinstance(root, ast.Name)
                and (root.id in found or root.id not in self.bindings)
                and all(value and ast.dump(value) == ast.dump(first) for value in values)
            ):
                found[name] = found.get(first.id, first) if isinstance(first, ast.Name) else first
        return found

    def walk(self) -> Iterator[ast.AST]:
        """Yield every node of the body, statement by statement."""
        return (node for statement in self.tree.body for node in ast.walk(statement))


def read(function: Any) -> Source:
    """Return the source of a function or of a jitted function. Raises ``NoSourceError``.

    A text counts only if it compiles to the function's very bytecode, so a file that has changed
    since its import is never taken for the source.
    """
    function = getattr(function, "py_func", function)
    code = function.__code__
    for text in _candidates(function):
        if tree := _definition(text, code):
            return Source(function, tree, text)
    raise NoSourceError(f"the source of {code.co_name} is not available ({code.co_filename})")


def compiled(text: str, label: str) -> CodeType:
    """Compile generated code so that :func:`read` and tracebacks find its source."""
    filename = f"<{label} {hashlib.sha256(text.encode()).hexdigest()[:8]}>"
    linecache.cache[filename] = (len(text), None, cell_syntax.split_lines(text), filename)
    return compile(text, filename, "exec", dont_inherit=True)


def cells_of(function: FunctionType) -> dict[str, CellType]:
    """Return a function's closure, by name."""
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yield a code object and all that are defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def bound_name(node: ast.AST) -> str | None:
    """Return the name that a node binds, if it binds one."""
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name):
            return name
        case ast.alias(name, alias):
            return alias or name.partition(".")[0]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.ExceptHandler():
            return node.name
    return None


def cuda_name_of(value: object) -> str | None:
    """Return an object's name in ``numba.cuda``, or its counterpart's, if it has one."""
    if value is UNKNOWN:
        return None
    if type(value).__name__ == "FakeCUDAModule":  # The simulator's stand-in.
        return ""
    found = (_name_in(sys.modules[home], value) for home in _HOMES if sys.modules.get(home))
    return next((name for name in found if name is not None), None)


def _name_in(cuda: ModuleType, value: object) -> str | None:
    if value is cuda:
        return ""
    # Numbers, strings and the modules that it imports are shared with unrelated code.
    home = value.__name__ if isinstance(value, ModuleType) else type(value).__module__
    if not (callable(value) or home.startswith(f"{cuda.__name__}.")):
        return None
    owners = [("", cuda), *((f"{name}.", getattr(cuda, name, None)) for name in _NAMESPACES)]
    names = (
        prefix + name.replace("atomic_", "atomic.")
        for prefix, owner in owners
        for name, member in getattr(owner, "__dict__", {}).items()
        if member is value and not name.startswith("_")
    )
    return next(names, None)


def _candidates(function: FunctionType) -> Iterator[str]:
    """Yield texts that may hold a function's definition, the likeliest first."""
    code, namespace = function.__code__, function.__globals__
    yield "".join(linecache.getlines(code.co_filename, namespace))
    # Code that %%time or exec compiled has no file. Its text may be in a variable, or in a string
    # in one of the cells, which IPython keeps in linecache.
    held = [value for value in namespace.values() if isinstance(value, str)]
    cached = (entry for entry in reversed(list(linecache.cache.values())) if len(entry) == 4)
    cells = ("".join(entry[2]) for entry in cached if entry[1] is None)
    marker = "lambda" if code.co_name == "<lambda>" else f"def {code.co_name}"
    for texts in (cells, held):
        for text in texts:
            yield from _texts_within(text, marker)


def _texts_within(text: str, marker: str) -> Iterator[str]:
    if marker in text and (syntax := cell_syntax.read(text)):
        yield syntax.python
        for node in ast.walk(syntax.tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield from _texts_within(node.value, marker)


@functools.lru_cache(maxsize=1024)
def _definition(text: str, code: CodeType) -> ast.FunctionDef | None:
    """Find the definition in a text that compiles to this code."""
    syntax = cell_syntax.read(text)
    if syntax is None:
        return None
    module, wanted = syntax.tree, _behaviour(code)
    imports = [
        node
        for node in same_scope(module)
        if isinstance(node, ast.Import)
        or (isinstance(node, ast.ImportFrom) and node.module != "__future__")
    ]
    found = [
        (statement, node)
        for statement in module.body
        for node in ast.walk(statement)
        if (isinstance(node, ast.FunctionDef) and node.name == code.co_name)
        or (isinstance(node, ast.Lambda) and code.co_name == "<lambda>")
    ]
    found.sort(key=lambda pair: abs(first_line(pair[1]) - code.co_firstlineno))
    for statement, node in found:
        line = first_line(node)
        if sum(first_line(other) == line for _, other in found) > 1:
            continue  # Of two lambdas on a line, there is no telling which compiled to what.
        # IPython compiles statement by statement; in a module, the imports affect the bytecode.
        for context in ([], imports):
            for made in nested_code(_compile([*context, statement], code)):
                if made.co_firstlineno == line and _behaviour(made) == wanted:
                    return node if isinstance(node, ast.FunctionDef) else _as_def(node)
    return None


def first_line(node: ast.stmt | ast.expr) -> int:
    """Return the line on which a statement starts, decorators included."""
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def same_scope(node: ast.AST) -> Iterator[ast.AST]:
    """Yield a node and those below it, without entering functions and classes."""
    yield node
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from same_scope(child)


def _compile(statements: list[Any], like: CodeType) -> CodeType:
    flags = like.co_flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        made: CodeType = compile(ast.Module(statements, []), "", "exec", flags, dont_inherit=True)
    return made


def _behaviour(code: CodeType) -> tuple[object, ...]:
    """Return all of a code object that bears on what it does."""
    constants = tuple(
        _behaviour(constant) if isinstance(constant, CodeType) else repr(constant)
        for constant in code.co_consts
    )
    return code.co_name, code.co_code, code.co_names, code.co_varnames, code.co_freevars, constants


def copied(node: Any) -> Any:
    """Copy a tree by its fields.

    All trees share one ``ast.Load``, and IPython's tracebacks give it a ``parent``, through which
    ``copy.deepcopy`` would copy the whole of some other module.
    """
    if isinstance(node, list):
        return [copied(item) for item in node]
    if not isinstance(node, ast.AST):
        return node
    fields = {name: copied(value) for name, value in ast.iter_fields(node)}
    return ast.copy_location(type(node)(**fields), node)


def _as_def(function: ast.Lambda) -> ast.FunctionDef:
    definition: Any = ast.parse("def anonymous(): pass").body[0]
    definition.args = copied(function.args)
    definition.body = [ast.copy_location(ast.Return(function.body), function.body)]
    return ast.copy_location(definition, function)  # type: ignore[no-any-return]


def _pairs(target: ast.expr, value: ast.expr) -> Iterator[tuple[ast.AST, ast.expr]]:
    """Match the parts of ``a, b = c, d``."""
    match target, value:
        case ast.Tuple(targets), ast.Tuple(values) if len(targets) == len(values):
            for pair in zip(targets, values, strict=True):
                yield from _pairs(*pair)
        case _:
            yield target, value
