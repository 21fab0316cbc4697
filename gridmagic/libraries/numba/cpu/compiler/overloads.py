"""Compile the user's ``@overload``, ``@overload_method`` and ``@overload_attribute``.

Left to Numba, an implementation would be compiled without index checks, tracing or a way to be
interrupted, and one for the CUDA target not at all. Here it becomes an ordinary device function:
typing asks :func:`implementation` for it, and :class:`OverloadCalls` then writes the call.
"""

from __future__ import annotations

import inspect
import operator
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

import numba
from numba import types
from numba.core import errors, ir, ir_utils
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.cpu_options import InlineOptions
from numba.core.registry import cpu_target
from numba.extending import models, register_model

from gridmagic.model.errors import gist

_TARGETS = ("cuda", "CUDA", "gpu", "GPU", "generic")
"""The targets whose overloads a GPU uses, the preferred one first."""
_TEMPLATE_MODULES = ("numba.core.typing.templates", "numba.cuda.typing.templates")
_TEMPLATE_BASES = (
    "_OverloadFunctionTemplate",
    "_OverloadAttributeTemplate",
    "_OverloadMethodTemplate",
)

INLINED: set[Callable[..., Any]] = set()
"""The implementations that Numba would inline, which may therefore return a view."""

RESOLVED: dict[object, tuple[Any, Any] | str] = {}
"""What each overload has answered for some types."""

jitted = cache(numba.njit)
"""Gives a plain function the one dispatcher that stands for it from then on."""


class Overloaded:
    """Stands in a kernel for a function that only the user's overloads implement."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._numba_type_ = OverloadedType(function)


class OverloadedType(types.Callable, types.Dummy):  # type: ignore[misc]
    """The type of such a function, or of such a method together with its owner's type."""

    def __init__(self, function: Callable[..., Any], bound: tuple[Any, ...] = ()) -> None:
        self.typing_key, self.bound = function, bound
        super().__init__(function.__name__)

    @property
    def key(self) -> object:
        return self.typing_key, self.bound

    def get_call_type(self, context: Any, args: Sequence[Any], kws: dict[str, Any]) -> Any:
        if found := implementation(self.typing_key, (*self.bound, *args), kws):
            return found[1].as_method() if self.bound else found[1]
        given = ", ".join(map(str, [*self.bound, *args, *kws.values()]))
        reasons = dict.fromkeys(map(str, _attempts(self.typing_key, (*self.bound, *args), kws)))
        message = " ".join([f"No overload of {self.name} takes ({given}) on a GPU.", *reasons])
        raise errors.TypingError(message.strip())

    def get_call_signatures(self) -> tuple[tuple[()], bool]:
        return (), True

    def get_impl_key(self, sig: Any) -> object:
        return self.typing_key


register_model(OverloadedType)(models.OpaqueModel)


class _Reduction:
    """The overload of a built-in that loops over a range or an iterator, perhaps without end."""

    prefer_literal, _inline = False, InlineOptions("never")

    def __init__(self, body: Callable[..., Any]) -> None:
        self._body, self.metadata = body, {"target": "generic"}

    def _overload_func(self, items: Any, *rest: Any, **named: Any) -> Any:
        return self._body if isinstance(items, types.RangeType | types.IteratorType) else None


def _sum(items: Any, start: Any = 0) -> Any:
    for item in items:
        start += item
    return start


def _min(items: Any) -> Any:
    rest = iter(items)
    least = next(rest)
    for item in rest:
        least = item if item < least else least
    return least


def _max(items: Any) -> Any:
    rest = iter(items)
    most = next(rest)
    for item in rest:
        most = item if item > most else most
    return most


def is_overloaded(function: object) -> bool:
    """Whether the user has given a function an overload."""
    return id(function) in _templates()


def implementation(
    function: object, args: Sequence[Any], kws: Mapping[str, Any]
) -> tuple[Any, Any] | None:
    """Return the type of the device function that the user gives for a call, and its signature."""
    return next((each for each in _attempts(function, args, kws) if isinstance(each, tuple)), None)


def _attempts(
    function: object, args: Sequence[Any], kws: Mapping[str, Any]
) -> Iterator[tuple[Any, Any] | str]:
    """Try a function's overloads in Numba's order, with literal types and without."""
    templates = [each for each in _templates().get(id(function), ()) if _target(each) in _TARGETS]
    for template in sorted(templates, key=lambda each: _TARGETS.index(_target(each))):
        plain = tuple(map(types.unliteral, args)), {n: types.unliteral(t) for n, t in kws.items()}
        variants = [plain, (tuple(args), dict(kws))]
        for positional, named in variants[:: -1 if template.prefer_literal else 1]:
            if (call := (template, positional, tuple(named.items()))) not in RESOLVED:
                RESOLVED[call] = _resolve(*call)
            yield RESOLVED[call]


def attribute(owner: Any, name: str) -> Any:
    """Return the type of an attribute or a method that the user has given to a type, if any."""
    for template in _attribute_templates(owner, name):
        if template.is_method:
            return OverloadedType(template._overload_func, (owner,))
        if found := implementation(template._overload_func, [owner], {}):
            return found[1].return_type
    return None


def is_users(value: object) -> bool:
    """Whether a function or a class is neither Numba's, NumPy's nor part of Python."""
    package = str(getattr(value, "__module__", None) or "builtins").partition(".")[0]
    return package == "__main__" or package not in {"numba", "numpy", *sys.stdlib_module_names}


@register_pass(mutates_CFG=False, analysis_only=False)
class OverloadCalls(FunctionPass):  # type: ignore[misc]
    """Turns each use of a user's overload into a call of its implementation."""

    _name = "gridmagic_overload_calls"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        function = state.func_ir
        function._definitions = ir_utils.build_definitions(function.blocks)
        for block in function.blocks.values():
            block.body = [new for inst in block.body for new in _called(state, inst, block.scope)]
        function._definitions = ir_utils.build_definitions(function.blocks)
        return True


def _called(state: Any, inst: Any, scope: Any) -> list[Any]:
    """Return the statements that take this one's place."""
    node, loc = inst.value if isinstance(inst, ir.Assign) else inst, inst.loc
    target = inst.target if isinstance(inst, ir.Assign) else None
    if target and isinstance(state.typemap[target.name], OverloadedType):
        return [ir.Assign(ir.Const(None, loc), target, loc)]  # Its type says it all.
    function, args = _as_call(state, node)
    if not is_overloaded(function):
        return [inst]
    is_call = isinstance(node, ir.Expr) and node.op == "call"
    named, starred = (dict(node.kws), node.vararg) if is_call else ({}, None)
    argtypes = [state.typemap[each.name] for each in args]
    argtypes += state.typemap[starred.name] if starred else []
    keywords = {name: state.typemap[each.name] for name, each in named.items()}
    if not (found := implementation(function, argtypes, keywords)):
        return [inst]
    callee = scope.redefine("$overload", loc)
    call = ir.Expr.call(callee, args, list(named.items()), loc, starred)
    state.typemap[callee.name], state.calltypes[call] = found
    if target is None:
        target = scope.redefine("$ignored", loc)
        state.typemap[target.name] = found[1].return_type
    return [
        ir.Assign(ir.Global("overload", found[0].dispatcher, loc), callee, loc),
        ir.Assign(call, target, loc),
    ]


def _as_call(state: Any, node: Any) -> tuple[object, list[Any]]:
    """Return the function that an operation stands for, and its positional arguments."""
    if isinstance(node, ir.SetItem | ir.StaticSetItem):
        return operator.setitem, [node.target, getattr(node, "index_var", node.index), node.value]
    match node.op if isinstance(node, ir.Expr) else None:
        case "call":
            callee = state.typemap[node.func.name]
            owners = []
            if isinstance(callee, OverloadedType) and callee.bound:
                owners = [ir_utils.get_definition(state.func_ir, node.func).value]
            return getattr(callee, "typing_key", None), [*owners, *node.args]
        case "getattr":
            for template in _attribute_templates(state.typemap[node.value.name], node.attr):
                return template._overload_func, [node.value]
        case "binop":
            return node.fn, [node.lhs, node.rhs]
        case "inplace_binop":
            return node.fn if is_overloaded(node.fn) else node.immutable_fn, [node.lhs, node.rhs]
        case "unary":
            return node.fn, [node.value]
        case "getitem":
            return operator.getitem, [node.value, node.index]
        case "static_getitem" if node.index_var:
            return operator.getitem, [node.value, node.index_var]
    return None, []


def _resolve(
    template: Any, args: tuple[Any, ...], keywords: tuple[tuple[str, Any], ...]
) -> tuple[Any, Any] | str:
    """Return one overload's device function and signature, or else any reason that it gives."""
    from gridmagic.libraries.numba.cpu.compiler import pipeline  # Which imports this module.

    named = dict(keywords)
    try:
        inspect.signature(template._overload_func).bind(*args, **named)
        body = template._overload_func(*args, **named)
    except (TypeError, errors.NumbaError) as reason:  # Another overload may take these types.
        return gist(reason)
    if body is None:
        return ""
    if isinstance(body, tuple):
        args, named, body = body[0].args, {}, body[1]
    if not template._inline.is_never_inline:
        INLINED.add(body)
    callee = types.Dispatcher(pipeline.device_function(jitted(body)))
    return callee, callee.get_call_type(cpu_target.typing_context, args, named)


def _attribute_templates(owner: Any, name: str) -> list[Any]:
    return [
        template
        for template in _templates().get(name, ())
        if (isinstance(owner, template.key) if isinstance(template.key, type) else False)
        or owner == template.key
    ]


def _target(template: Any) -> str:
    return str(template.metadata.get("target", "generic"))


def _templates() -> dict[int | str, list[Any]]:
    """Return the user's overloads, by the ``id`` of the function or the name of the attribute."""
    modules = [sys.modules[name] for name in _TEMPLATE_MODULES if name in sys.modules]
    bases = tuple(getattr(module, name) for module in modules for name in _TEMPLATE_BASES)
    return _indexed(bases, sum(len(base.__subclasses__()) for base in bases))


@lru_cache(maxsize=1)
def _indexed(bases: tuple[Any, ...], count: int) -> dict[int | str, list[Any]]:
    """Each overload is a subclass that is never freed, so ``count`` tells when to look again."""
    found: dict[int | str, list[Any]] = defaultdict(list)
    for builtin, body in [(sum, _sum), (min, _min), (max, _max)]:
        found[id(builtin)].append(_Reduction(body))
    for template in (each for base in bases for each in base.__subclasses__()):
        if is_users(getattr(template, "_overload_func", None)):
            found[getattr(template, "_attr", None) or id(template.key)].append(template)
    return dict(found)
