"""Primitives: what the names of ``numba.cuda`` become in a kernel that is compiled for the CPU."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from numba import types
from numba.core import errors, utils
from numba.core.datamodel import models
from numba.core.registry import cpu_target
from numba.extending import register_model

Typed = tuple[Any, Callable[..., Any]]
"""A call's signature, and a function of the emitter and the arguments that emits it."""
Typer = Callable[..., Typed | None]

TABLE: dict[int, Primitive] = {}
"""The primitive for each Python object, by that object's ``id``."""
METHODS: dict[tuple[type, str], Primitive] = {}
"""The primitive for each method, by the class of its owner's type and its name."""
LOWERED_APART: dict[object, Callable[..., Any]] = {}
"""For built-ins that a GPU computes differently: a function of the emitter, the signature and the
arguments, which returns ``None`` where Numba's own will do."""


class Primitive:
    """A function that is emitted in place. Its typer takes the types of the call's arguments."""

    def __init__(
        self,
        name: str,
        typer: Typer,
        pauses: bool = False,
        polls: bool = False,
        stable: bool = False,
    ) -> None:
        self.name, self.typer = name, typer
        self.pauses, self.polls = pauses, polls
        self.stable = stable
        """Whether a thread gets the same value each time, whatever the arguments hold."""
        self._numba_type_ = PrimitiveType(self)

    def bound_to(self, owner: Any) -> PrimitiveType:
        """Return the type of a method, whose value is its owner and its first argument."""
        return PrimitiveType(self, (types.unliteral(owner),))


class PrimitiveType(types.Callable, types.Dummy):  # type: ignore[misc]
    def __init__(self, primitive: Primitive, bound: tuple[Any, ...] = ()) -> None:
        self.primitive, self.bound = primitive, bound
        super().__init__(primitive.name)

    @property
    def key(self) -> object:
        return self.primitive, self.bound

    def resolve(self, args: Sequence[Any], keywords: dict[str, Any]) -> Typed:
        parameters = utils.pysignature(self.primitive.typer)
        try:
            parameters.bind(*args, **keywords)
        except TypeError as mismatch:
            raise errors.TypingError(f"{self.name}: {mismatch}") from None
        typed = self.primitive.typer(*args, **keywords)
        if typed is None:
            given = ", ".join(map(str, [*args, *keywords.values()]))
            raise errors.TypingError(f"{self.name} does not take ({given}) on a GPU.")
        return typed

    def get_call_type(self, context: Any, args: Sequence[Any], kws: dict[str, Any]) -> Any:
        return self.resolve([*self.bound, *args], kws)[0]

    def get_call_signatures(self) -> tuple[tuple[()], bool]:
        return (), True

    def get_impl_key(self, sig: Any) -> Primitive:
        return self.primitive


@register_model(PrimitiveType)
class _PrimitiveModel(models.ProxyModel):  # type: ignore[misc]
    def __init__(self, dmm: Any, fe_type: PrimitiveType) -> None:
        super().__init__(dmm, fe_type)
        self._proxied_model = dmm.lookup(fe_type.bound[0] if fe_type.bound else types.none)


def primitive(owner: object, *names: str, **traits: bool) -> Callable[[Typer], Typer]:
    """Make a typer stand for attributes of a module or class, in the versions that have them."""

    def register(typer: Typer) -> Typer:
        prefix = getattr(owner, "__name__", "").rpartition(".")[2]
        for name in names:
            if (original := getattr(owner, name, None)) is not None:
                TABLE[id(original)] = Primitive(f"{prefix}.{name}", typer, **traits)
        return typer

    return register


def best(cases: Sequence[Any], args: Sequence[Any], emit: Callable[..., Any]) -> Typed | None:
    """Choose among signatures as Numba does."""
    plain = tuple(map(types.unliteral, args))
    signature = cpu_target.typing_context.resolve_overload(None, cases, plain, {})
    return None if signature is None else (signature, emit)
