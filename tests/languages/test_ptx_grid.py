import pytest

from gridmagic.fusion import DeclinedError
from gridmagic.languages.ptx import grid as ptx


def module(body, *others):
    entry = f".visible .entry main(\n.param .u64 p\n)\n.maxntid 64, 1, 1\n{{\n{body}\nret;\n}}"
    return "\n".join([*others, entry])


READER = ".func (.param .b32 r) reader(\n.param .b32 a\n)\n{\n{ mov.u32 %r1, %ctaid.y; }\nret;\n}"


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (module("mov.u32 %r1, %ctaid.x;"), "reads blockIdx"),
        (module("{ }\nmov.u32 %r1, %nctaid.z;"), "reads gridDim"),
        (module("mov.u32 %r1, %clusterid.x;"), "cluster"),
        (module("mov.u32 %r1, %envreg1;"), "cooperative grid"),
        (module("call.uni (r), reader, (a);", READER), "reads blockIdx"),
        (module("ld.u64 %rd1, [t];", READER, ".global .u64 t[1] = {reader};"), "reads blockIdx"),
        (module("p0 : .callprototype ()_ ();\ncall %rd1, (), p0;", READER), "reads blockIdx"),
        (module("call.uni far, ();", ".extern .func far\n()\n;"), "calls far"),
        (module("call.uni reader, ();", ".func reader()\n{\nret;\n}", READER), "reads blockIdx"),
    ],
)
def test_a_way_to_the_physical_grid_is_declined(code, reason):
    with pytest.raises(DeclinedError, match=reason):
        ptx.verify(code, "main")


def test_only_what_the_entry_reaches_counts():
    sibling = ".visible .entry sibling()\n{\ncall.uni (r), reader, (a);\n}"
    printing = ".extern .func (.param .b32 r) vprintf\n(\n.param .b64 a\n)\n;"
    code = module("// reader: %ctaid.x\ncall.uni (r), vprintf, (a);", READER, sibling, printing)
    ptx.verify(code, "main")
    assert ptx.reached(code, "main").keys() == {"main", "vprintf"}


def test_a_missing_entry_never_passes():
    with pytest.raises(LookupError, match="does not define other"):
        ptx.verify(module(""), "other")
