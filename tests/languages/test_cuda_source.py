import pytest

from gridmagic.languages.cuda.source import parse, qualified_name


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("scale", ("scale",)),
        ("&ns :: scale<ns::T, 3>", ("ns", "scale")),
        ("_Z5scalePf", ("scale",)),
        ("_Z5scale6Matrix", ("scale",)),
        ("_ZN2ns5inner5scaleIfEEvPT_", ("ns", "inner", "scale")),
        ("_ZN12_GLOBAL__N_15scaleEPf", ("scale",)),
    ],
)
def test_qualified_name(name, parts):
    assert qualified_name(name) == parts


@pytest.mark.parametrize(
    ("written", "name", "kind", "pointers"),
    [
        ("const float* __restrict__ a", "a", "float", 1),
        ("unsigned   long long n = N", "n", "unsigned long long", 0),
        ("float rows[][3]", "rows", "float", 2),
        ("complex<double> *z /* out */", "z", "complex<double>", 1),
        ("const __grid_constant__ Params p", "p", "Params", 0),
        ("float* RESTRICT größe", "größe", "float", 1),
        ("int", None, "int", 0),
    ],
)
def test_parameter(written, name, kind, pointers):
    (found,) = parse(f"__global__ void k({written}) {{}}").kernel("k").parameters
    assert (found.name, found.type, found.pointers) == (name, kind, pointers)


@pytest.mark.parametrize(
    "head",
    [
        'extern "C" __global__ void',
        "KERNEL void",
        "__global__ BOUNDS(256) void",
        "void __global__ __launch_bounds__(256, 2)",
        "__global__ void __cluster_dims__(2, 1, 1)",
        "__global__ void __maxnreg__(32)",
        "template <typename T, int N = 3> __global__ void",
    ],
)
def test_kernel_is_found_whatever_precedes_its_name(head):
    found = parse(f"// void k(int wrong) {{}}\n{head} k(float* a, int n) {{}}").kernel("k")
    assert [parameter.name for parameter in found.parameters] == ["a", "n"]


def test_void_is_no_parameter():
    assert parse("__global__ void k(void) {}").kernel("k").parameters == ()


@pytest.mark.parametrize("written", ["PARAMETERS", "A... rest", "int a\n#if B\n, int b\n#endif\n"])
def test_parameters_that_may_be_more_or_fewer_are_not_plain(written):
    assert not parse(f"__global__ void k({written}) {{}}").kernel("k").plain_parameters


def test_namespace_tells_kernels_apart():
    source = parse("namespace a { void k(int x) {} } namespace b { void k(int y) {} }")
    assert source.kernel("_ZN1b1kEi").parameters[0].name == "y"


def test_kernel_with_two_definitions_is_not_guessed():
    source = parse("#if A\n__global__ void k(int x) {}\n#else\n__global__ void k() {}\n#endif")
    assert (len(source.definitions("k")), source.kernel("k")) == (2, None)
