import pytest

from gridmagic.languages.ptx.parser import PtxSyntaxError, parse
from gridmagic.languages.ptx.syntax import Address, Group, Location, Name, Number

TEXT = """
.version 8.0
.target sm_75, debug
.address_size 64
.extern .func (.param .b32 r) vprintf (.param .b64 a, .param .b64 b);
.global .attribute(.managed) .align 4 .b32 grid[2][3] = {{1, 2}, {-3}};
.const .align 8 .u64 table[] = {generic(grid)+4, 0xFF00(grid), 0d3FF0000000000000};
.extern .shared .align 16 .b8 dynamic[];
.visible .entry main(.param .u64 .ptr .align 1 p, .param .align 8 .b8 s[24])
.maxntid 64, 1, 1
{
    .reg .b32 %r<3>, t; // a comment; with a semicolon
    .loc 1 10 5
    .loc 2 7 1, function_name $L__info_string0, inlined_at 1 10 5
    .loc 3 9 2, function_name $L__info_string1+4, inlined_at 2 7 1
    @!%p1 ld.shared::cta.v2.u32 {%r1, t}, [%r2+-8];
    { .reg .b32 t; again: shfl.sync.up.b32 t|%p1, t, 1<<2, /* ; */ 0x1fU, -1; bra again; }
again:
    mov.u64 %rd1, table+8;
}
.file 1 "C:\\\\work\\\\kernel.cu", 0, 0
.section .debug_str { $L__info_string0: .b8 95,90,0 }
"""


def test_variables_have_sizes_and_flattened_initialisers():
    grid, table, dynamic = parse(TEXT).variables
    assert [number.value for number in grid.initial] == [1, 2, 0, -3, 0, 0]
    assert table.initial == (
        Name("grid", 4, generic=True),
        Name("grid", byte=1),
        Number(0x3FF << 52, 64),
    )
    assert (grid.size, table.size, dynamic.size, dynamic.linkage) == (24, 24, 0, "extern")


def test_a_function_has_its_head_and_spans():
    module = parse(TEXT)
    main = module.definition("main")
    assert [(one.size, one.alignment) for one in main.parameters] == [(8, None), (24, 8)]
    assert main.directives == {"maxntid": (64, 1, 1)}
    assert TEXT[main.name_span] == "main"
    assert TEXT[main.parameters_span].endswith("s[24])")
    assert TEXT[main.instructions[0].span] == "@!%p1 ld.shared::cta.v2.u32 {%r1, t}, [%r2+-8];"
    assert module.definition("vprintf") is None
    assert module.files == {1: "C:\\work\\kernel.cu"}


def test_operands():
    load, shuffle, _, move = parse(TEXT).definition("main").instructions
    assert (load.guard, load.space, load.lanes) == (Name("%p1", negated=True), "shared", 2)
    assert load.operands == (Group("{", (Name("%r1"), Name("t"))), Address(Name("%r2"), -8))
    assert shuffle.operands[0] == Group("|", (Name("t"), Name("%p1")))
    assert shuffle.operands[2:] == (Number(4), Number(31), Number(-1))
    assert move.operands[1] == Name("table", 8)


@pytest.mark.parametrize("name", ["t", "again"])
def test_braces_hide_outer_names(name):
    outer, inner, *_ = parse(TEXT).definition("main").instructions
    assert None is not outer.scope.find(name) is not inner.scope.find(name) is not None


def test_a_range_declares_only_its_own_registers():
    scope = parse(TEXT).definition("main").instructions[1].scope
    assert (scope.find("%r2").count, scope.find("%r3")) == (3, None)


def test_a_location_leads_out_through_every_inlined_call():
    location = parse(TEXT).definition("main").instructions[0].location
    assert location == Location(3, 9, 2, Location(2, 7, 1, Location(1, 10, 5)))


def test_variables_are_reached_through_initialisers():
    functions, variables = parse(TEXT).reached("main")
    assert [one.name for one in (*functions, *variables)] == ["main", "grid", "table"]


def test_text_that_is_cut_short_anywhere_is_parsed_or_refused():
    refused = 0
    for end in range(len(TEXT)):
        try:
            parse(TEXT[:end])
        except PtxSyntaxError:
            refused += 1
    assert refused > len(TEXT) / 2


def test_an_error_quotes_the_line():
    with pytest.raises(PtxSyntaxError, match=r"line 2 of the PTX, `add.s32 a b;`, has `b`"):
        parse(".entry k() {\n add.s32 a b;\n}")
