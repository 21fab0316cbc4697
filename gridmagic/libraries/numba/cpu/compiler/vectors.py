"""CUDA's vector types, such as ``cuda.float32x4``: values with fields x, y, z and w."""

from __future__ import annotations

from typing import Any

from numba import cuda, types
from numba.core import cgutils
from numba.extending import make_attribute_wrapper, models, register_model

from gridmagic.libraries.numba.cpu.compiler.emitter import Emitter
from gridmagic.libraries.numba.cpu.compiler.primitives import Typed, best, primitive

_FIELDS = "xyzw"


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, item: Any, count: int) -> None:
        self.item, self.count = item, count
        super().__init__(f"{item}x{count}")


@register_model(Vector)
class _VectorModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, dmm: Any, fe_type: Vector) -> None:
        super().__init__(dmm, fe_type, [(name, fe_type.item) for name in _FIELDS[: fe_type.count]])


def _define(vector: Vector) -> None:
    @primitive(cuda, vector.name)
    def construct(*parts: Any) -> Typed | None:
        """A vector is made of numbers and of shorter vectors of its own item type."""
        wanted = [part if isinstance(part, Vector) else Vector(vector.item, 1) for part in parts]
        if sum(each.count for each in wanted) != vector.count:
            return None
        if any(each.item != vector.item for each in wanted):
            return None

        def emit(code: Emitter, *values: Any) -> Any:
            items: list[Any] = []
            for part, value in zip(parts, values, strict=True):
                whole = isinstance(part, Vector)
                items += cgutils.unpack_tuple(code.builder, value, part.count) if whole else [value]
            return cgutils.make_anonymous_struct(code.builder, items)

        case = vector(*(part if isinstance(part, Vector) else vector.item for part in parts))
        return best([case], parts, emit)


for _field in _FIELDS:
    make_attribute_wrapper(Vector, _field, _field)
for _item in types.integer_domain | types.real_domain:
    for _count in range(1, len(_FIELDS) + 1):
        _define(Vector(_item, _count))
