import numpy as np
import pytest

import gridmagic
from gridmagic.system import driver
from tests.checks.dry import arrays, judged, needs_nvrtc, only, raw

COMPLEX = "#include <cupy/complex.cuh>"
PLAIN = [
    ("const float* __restrict__ x", "", "float*"),
    ("float const * const x", "", "float*"),
    ("volatile long unsigned int x", "", "unsigned long"),
    ("float x[]", "", "float*"),
    ("unsigned x", "", "unsigned int"),
    ("real x", "typedef float real;", "float"),
    ("reals x", "typedef double real; typedef const real *reals;", "double*"),
    ("index x", "using index = long long;", "long long"),
    ("REAL* x", "#define REAL float // précision\r", "float*"),
    ("float x", "#define float double", "double"),
    ("int32_t x", "typedef int int32_t;", "int"),
    ("complex<T>* x", f"{COMPLEX}\ntypedef float T;", "complex<float>*"),
    ("Pair x", "struct Pair { float a, b; };", "Pair"),
    ("Pair* x", "typedef struct { float a, b; } Pair;", "Pair*"),
    ("float3 x", "", "float3"),
]
HIDDEN = [
    ("real x", "#ifdef NO\ntypedef float real;\n#else\ntypedef double real;\n#endif", "double"),
    ("T x", "#define T int\n#undef T\n#define T float", "float"),
    ("Of<2>::type* x", "template <int N> struct Of { typedef short type; };", "short*"),
    ("ARRAY(float, x)", "#define ARRAY(type, name) const type* name", "float*"),
    ("float* RESTRICT x", "#define RESTRICT __restrict__", "float*"),
    ("decltype(1.0f) x", "", "float"),
    ("ns::real x", "namespace ns { typedef float real; } typedef int real;", "float"),
    ("\n#if 0\nint y,\n#endif\nfloat x", "", "float"),
    ("Ptr<int> x", "template <class T> using Ptr = T*;", "int*"),
]


def types(kernel):
    from gridmagic.libraries.cupy.kernel import CupyKernel

    return [str(parameter.type) for parameter in CupyKernel(kernel).parameters()]


@pytest.mark.parametrize(("parameter", "before", "expected"), PLAIN + HIDDEN)
@needs_nvrtc
def test_type(parameter, before, expected):
    assert types(raw(parameter, "", before)) == [expected]


@pytest.mark.no_gpu
@pytest.mark.parametrize(("parameter", "before", "expected"), PLAIN)
def test_plain_source_needs_no_compiler(parameter, before, expected):
    assert types(raw(parameter, "does_not_compile();", before)) == [expected]


@pytest.mark.parametrize(
    "options", [("-DREAL=double",), ("-D REAL=double",), ("--define-macro=REAL=double",)]
)
def test_macro_from_the_options(options):
    assert types(raw("REAL x", "", options=options)) == ["double"]


@needs_nvrtc
def test_option_that_overrides_a_default():
    kernel = raw("REAL x", "", "#ifndef REAL\n#define REAL float\n#endif", options=("-DREAL=int",))
    assert types(kernel) == ["int"]


@pytest.mark.no_gpu
@needs_nvrtc
def test_compiler_is_spared_the_bodies_and_cooperative_groups():
    before = "#include <cooperative_groups.h>\nnamespace cg = cooperative_groups;"
    assert types(raw("decltype(1.0f) x", "does_not_compile();", before)) == ["float"]


@needs_nvrtc
def test_declaration_that_needs_what_the_compiler_was_spared():
    before = "constexpr int bytes() { return 4; }\ntemplate <int> struct Of { using T = double; };"
    before += "\ntemplate <> struct Of<4> { using T = float; };"
    assert types(raw("Of<bytes()>::T x", "", before)) == ["float"]


@needs_nvrtc
def test_typedef_in_a_header(cupy, tmp_path):
    (tmp_path / "real.h").write_text("typedef float real;")
    assert types(raw("real x", "", '#include "real.h"', options=(f"-I{tmp_path}",))) == ["float"]


@needs_nvrtc
def test_kernel_that_a_macro_defines(cupy):
    code = '#define MAKE(T) extern "C" __global__ void k_##T(T* a, T b) { *a = b; }\nMAKE(float)'
    assert types(cupy.RawKernel(code, "k_float")) == ["float*", "float"]


def instance(cupy, code, name):
    with gridmagic.check():
        return cupy.RawModule(code=code, name_expressions=[name]).get_function(name)


@pytest.mark.parametrize(
    ("head", "name", "expected"),
    [
        ("<class T> __global__ void k(const T* a, T b)", "k<float>", ["float*", "float"]),
        ("<int N, class T> __global__ void k(T a)", "k<3, unsigned int>", ["unsigned int"]),
        ("<class T, class I = int> __global__ void k(T* a, I n)", "k<double>", ["double*", "int"]),
        ("<class... T> __global__ void k(T... a)", "k<int, float*>", ["int", "float*"]),
        ("<class T> __global__ void k(T a)", "k<const float*>", ["float*"]),
    ],
)
@needs_nvrtc
def test_template(cupy, head, name, expected):
    assert types(instance(cupy, f"template {head} {{}}", name)) == expected


def test_template_is_judged_by_its_own_arguments(cupy):
    code = "template <class T> __global__ void fill(T* a, T value) { *a = value; }"
    wrong = judged(instance(cupy, code, "fill<float>"), 1, 1, arrays().zeros(1, "f4"), 2.0)
    right = judged(instance(cupy, code, "fill<double>"), 1, 1, arrays().zeros(1, "f8"), 2.0)
    assert "`value` is float" in only(wrong, "argument-type", "error")
    assert not right.findings


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("value", "codes"), [(2.0, ["argument-type"]), (np.float32(2), []), (3, [])]
)
def test_machine_code_is_judged_by_size_alone(cupy, tmp_path, value, codes):
    from gridmagic.libraries.cupy.nvrtc import CudaProgram

    program = CudaProgram.of(raw("float* a, float x", "*a = x;"))
    path = tmp_path / "k.cubin"
    path.write_bytes(program.cubin(driver.current_device().compute_capability).data)
    kernel = cupy.RawModule(path=str(path)).get_function("k")
    launch = judged(kernel, 1, 1, cupy.zeros(1, "f4"), value)
    assert [found.code for found in launch.findings] == codes
