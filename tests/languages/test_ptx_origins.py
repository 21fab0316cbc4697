import pytest

from gridmagic.languages.ptx.origins import Origins
from gridmagic.languages.ptx.parser import parse

A, B, TILE = range(3)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("cvta.to.global.u64 x, a; mad.wide.s32 x, n, 4, x;", {A}),
        ("add.s64 x, n, b;", {B}),
        ("sub.s64 y, b, a; add.s64 x, a, y;", {B}),
        ("mov.u64 x, a; again: add.s64 x, x, 4; @p bra again;", {A}),
        ("selp.b64 x, a, b, p;", {A, B}),
        ("mov.u64 x, a; mov.u64 y, b; L: mov.u64 n, x; mov.u64 x, y; mov.u64 y, x; bra L;", {A, B}),
        ("mov.u64 y, tile; cvta.shared.u64 x, y;", {TILE}),
        ("ld.global.u64 x, [a];", None),
        ("and.b64 x, a, -4;", None),
        ("add.s64 x, a, b;", None),
        ("add.s64 x, a, a; sub.s64 x, x, b;", None),
        ("selp.b64 x, a, 0, p;", None),
        ("sub.s64 y, b, a; mov.u64 x, a; again: add.s64 x, x, y; bra again;", None),
    ],
)
def test_an_address_has_the_origins_that_it_came_from(code, expected):
    module = parse(
        ".shared .b8 tile[64]; .entry k(.param .u64 p0, .param .u64 p1, .param .u64 p2) {"
        ".reg .b64 a, b, n, x, y; .reg .pred p;"
        f"ld.param.u64 a, [p0]; ld.param.u64 b, [p1]; ld.param.u64 n, [p2]; {code}"
        "st.u8 [x+1], 0; }"
    )
    (kernel,), (tile,) = module.functions, module.variables
    origins = Origins(kernel, {tile: TILE}, dict(zip(kernel.parameters, [A, B], strict=False)))
    store = kernel.instructions[-1]
    assert origins.numbers(store.scope, store.operands[0]) == expected
