import numpy as np
import pytest
from numba import cuda

import gridmagic
from gridmagic.languages.cuda import source as cuda_source
from gridmagic.languages.cuda.names import Names
from tests.checks.dry import arrays, judged, needs_nvrtc, only, raw


def scale():
    return raw("float* a, float factor, int n", "if (threadIdx.x < n) a[0] *= factor;")


def takes(kind, before=""):
    return raw(f"{kind} x, char* out", "*out = *(const char*)&x;", before)


def judge(kernel, value):
    return judged(kernel, 1, 1, value, arrays().zeros(8, np.uint8))


def floats(shape=8):
    return arrays().zeros(shape, np.float32)


@cuda.jit
def add(a, b):
    a[0] += b


class TestCount:
    def test_missing_argument(self):
        message = only(judged(scale(), 1, 8, floats(), np.float32(2)), "argument-count", "error")
        assert "2 arguments; the kernel takes 3 (a, factor, n)" in message

    def test_missing_argument_stops_a_real_launch(self):
        with gridmagic.check(), pytest.raises(gridmagic.LaunchError, match="argument-count"):
            scale()((1,), (8,), (floats(), np.float32(2)))

    def test_surplus_argument(self):
        launch = judged(scale(), 1, 8, floats(), np.float32(2), 8, 9)
        assert "ignored" in only(launch, "argument-count", "warning")

    def test_exact_count(self):
        assert not judged(scale(), 1, 8, floats(), np.float32(2), 8).findings

    def test_list_of_arguments(self):
        with gridmagic.check(dry_run=True) as report:
            scale()((1,), (8,), [floats(), np.float32(2), 8])
        assert not report.launches[0].findings

    def test_array_in_place_of_the_tuple_is_not_iterated(self):
        endless = arrays().broadcast_to(floats(1), (10**12,))
        with gridmagic.check(dry_run=True) as report:
            raw("float* a", "a[0] = 1;")((1,), (8,), endless)
        assert "(a,)" in only(report.launches[0], "argument-count", "error")

    def test_small_array_in_place_of_a_tuple_of_one_happens_to_work(self):
        with gridmagic.check(dry_run=True) as report:
            raw("float* a", "a[0] = 1;")((1,), (8,), floats(18))
        assert "(a,)" in only(report.launches[0], "argument-count", "warning")

    def test_rows_of_an_array_as_the_arguments(self):
        with gridmagic.check(dry_run=True) as report:
            raw("float* a, float* b", "*a = *b;")((1,), (1,), floats((2, 8)))
        assert not report.launches[0].findings

    def test_kernel_without_parameters(self):
        assert not judged(raw("void", ""), 1, 1).findings

    @pytest.mark.parametrize("count", [1, 3])
    def test_numba(self, count):
        launch = judged(add, 1, 1, *[np.zeros(1)] * count)
        assert "the kernel takes 2 (a, b)" in only(launch, "argument-count", "error")

    def test_numba_arguments_packed_as_for_cupy(self):
        launch = judged(add, 1, 1, (np.zeros(1), 2))
        assert "one by one" in only(launch, "argument-count", "error")

    def test_numba_star_parameter(self):
        @cuda.jit
        def first(*values):
            pass

        with gridmagic.check(dry_run=True) as report:
            first[1, 1](1, 2)
        assert "argument-count" not in [found.code for found in report.launches[0].findings]


class TestNumbers:
    @pytest.mark.parametrize(
        ("kind", "value", "expected"),
        [
            (
                "float",
                2.0,
                "`x` is float, but the argument is the Python float 2.0",
            ),
            ("float", 2, "would receive 3e-45. Write np.float32(...)."),
            ("float", float("nan"), "np.float32"),
            ("float", np.float64(0.5), "np.float64 0.5"),
            ("float", np.int32(1), "np.float32"),
            ("double", 2, "np.float64"),
            ("double", np.float32(2), "np.float64"),
            ("int", 4.0, "would receive 0. Write np.int32(...)."),
            ("int", 2**31, "would receive -2147483648. It does not fit"),
            ("int", -(2**31) - 1, "does not fit"),
            ("unsigned", 2**32, "does not fit"),
            ("int", 1e10, "does not fit"),
            ("int", float("inf"), "np.int32"),
            ("int", (4,), "tuple, which CuPy cannot pass. Pass one number."),
            ("float*", [1.0, 2.0], "list, which CuPy cannot pass. Pass cp.asarray(...)."),
            ("short", 40_000, "does not fit"),
            ("long long", np.int32(-1), "would receive 4294967295. Write np.int64(...)."),
            ("size_t", 1e6, "np.uint64"),
            ("bool", 256, "np.bool"),
            ("float*", 2.5, "no address"),
        ],
    )
    def test_number_that_would_arrive_as_another(self, kind, value, expected):
        assert expected in only(judge(takes(kind), value), "argument-type", "error")

    @pytest.mark.parametrize(
        ("kind", "value"),
        [
            ("float", np.float32(2)),
            ("float", np.float32("nan")),
            ("float", 0),
            ("float", 0.0),
            ("float", np.array([2], np.float32)),
            ("double", 2.0),
            ("int", 5),
            ("int", -5),
            ("int", 2**31 - 1),
            ("int", True),
            ("int", np.int64(7)),
            ("int", np.uint32(7)),
            ("unsigned int", 2**32 - 1),
            ("long long", 2**40),
            ("long long", np.int32(7)),
            ("unsigned long long", 2**63),
            ("bool", True),
            ("bool", 1),
            ("char", 65),
            ("float*", None),
            ("float*", 0),
            ("float*", 0x7F00_0000_0000),
        ],
    )
    def test_number_that_arrives_as_meant(self, kind, value):
        assert not judge(takes(kind), value).findings

    @pytest.mark.parametrize(("kind", "value"), [("unsigned", -1), ("int", np.uint32(2**31))])
    def test_bit_pattern_is_only_a_warning(self, kind, value):
        assert "bits" in only(judge(takes(kind), value), "argument-type", "warning")

    def test_size_and_array_the_wrong_way_round(self):
        launch = judged(raw("float* a, long long n", "a[n - 1] = 1;"), 1, 1, 8, floats())
        assert "no address" in only(launch, "argument-type", "warning")

    def test_parameter_that_is_never_read(self):
        assert not judged(raw("float unused, float* a", "*a = 1;"), 1, 1, 2.0, floats()).findings

    def test_parameter_that_only_a_macro_reads(self):
        kernel = raw("float x, float* a", "*a = TWICE;", "#define TWICE (2 * x)")
        only(judged(kernel, 1, 1, 2.0, floats()), "argument-type", "error")

    def test_array_for_a_number(self):
        assert "Check the order" in only(judge(takes("int"), floats()), "argument-type", "error")

    @pytest.mark.gpu
    def test_reduction_result_for_a_number(self):
        message = only(judge(takes("float"), floats().sum()), "argument-type", "error")
        assert "np.float32(value.item())" in message

    @pytest.mark.gpu
    def test_reduction_result_for_a_wide_integer(self):
        launch = judge(takes("long long"), arrays().ones(8, np.int64).sum())
        assert "np.int64(value.item())" in only(launch, "argument-type", "warning")


STRUCTS = """
#define N 3
struct Pair { float a; int b; };
struct Mixed { char tag; /* padded */ double x; // and so on
               int y, z[N]; };
typedef struct { float3 at; const float* weights; } Point;
struct Count { int n; };
struct Shape { int rows, columns; __device__ int size() const { return rows * columns; } };
"""
MIXED = [("tag", "i1"), ("x", "f8"), ("y", "i4"), ("z", "i4", 3)]


class TestStructs:
    @pytest.mark.parametrize(
        ("kind", "value"),
        [
            ("Pair", np.zeros(1, "f4,i4")),
            ("Pair", np.zeros((), "f4,u4")[()]),
            ("Pair", np.zeros((), "V8")[()]),
            ("Pair", np.uint64(5)),
            ("Mixed", np.zeros(1, np.dtype(MIXED, align=True))),
            ("Point", np.zeros(1, np.dtype("3f4,u8", align=True))),
            ("Count", 5),
            ("Shape", np.zeros(1, "i4,i4")),
            ("float2", np.complex64(1 + 2j)),
            ("float2", 0j),
            ("double2", 1 + 2j),
            ("float3", np.zeros(1, "f4,f4,f4,f4")),
            ("cudaTextureObject_t", 7),
        ],
    )
    def test_bytes_that_arrive_as_meant(self, kind, value):
        assert not judge(takes(kind, STRUCTS), value).findings

    @pytest.mark.parametrize(
        ("kind", "value", "severity", "expected"),
        [
            ("float2", 1 + 2j, "error", "np.complex64(...)"),
            ("double2", np.complex64(1), "error", "has 8 bytes, and the kernel reads 16"),
            ("float3", np.zeros(1, "f8,f8,f8"), "error", 'np.dtype("f4,f4,f4", align=True)'),
            ("int2", np.zeros(1, "i8,i8"), "error", "misread"),
            ("float4", 1.0, "error", "reads 16"),
            ("Mixed", np.zeros(1, MIXED), "error", "has 25 bytes, and the kernel reads 32"),
            ("Pair", np.zeros(1, "i4,f4"), "warning", 'np.dtype("f4,i4", align=True)'),
            ("Pair", 2.0, "warning", "a Python float, which is passed as float64"),
            ("Pair", (1.0, 2), "error", "a field for each member"),
            ("Count", 5.0, "error", "would receive 0"),
            pytest.param("Shape", np.int32(1), "warning", "the kernel reads 8", marks=needs_nvrtc),
        ],
    )
    def test_another_size_or_layout(self, kind, value, severity, expected):
        assert expected in only(judge(takes(kind, STRUCTS), value), "argument-type", severity)

    def test_complex_number(self):
        kernel = takes("complex<float>", "#include <cupy/complex.cuh>")
        assert "np.complex64(...)" in only(judge(kernel, 1 + 2j), "argument-type", "error")

    @pytest.mark.parametrize("kind", ["Mixed", "Point", "char3", "double4"])
    def test_the_advised_dtype_passes(self, kind):
        message = only(judge(takes(kind, STRUCTS), np.int8(1)), "argument-type", "error")
        dtype = eval(message[message.index("np.dtype(") : -2])
        assert not judge(takes(kind, STRUCTS), np.zeros(1, dtype)).findings

    @pytest.mark.parametrize("kind", ["Pair", "Mixed", "Point", "float3", "short4", "uchar2"])
    def test_sizes_are_the_compilers(self, kind):
        source = cuda_source.parse(takes(kind, STRUCTS).code)
        size = Names(source, source.kernel("k"), "k", ()).type_of(kind).layout.size
        asserted = takes(kind, f'{STRUCTS} static_assert(sizeof({kind}) == {size}, "");')
        assert judge(asserted, np.zeros(1, f"V{size}")).resources

    @pytest.mark.parametrize(
        ("kind", "dtype", "codes"),
        [
            ("float2*", "complex64", []),
            ("float2*", "complex128", ["argument-type"]),
            ("float3*", "float64", ["argument-type"]),
            ("Mixed*", np.dtype(MIXED, align=True), []),
            ("Mixed*", np.dtype(MIXED), ["argument-type"]),
            ("Mixed*", "uint8", []),
        ],
    )
    def test_array_of_them(self, kind, dtype, codes):
        launch = judge(takes(kind, STRUCTS), np.zeros(8, dtype))  # It stands in, in a dry run.
        assert [found.code for found in launch.findings] == codes


class TestArrays:
    @pytest.mark.parametrize(
        ("kind", "dtype", "wanted"),
        [
            ("float*", "float64", "float32"),
            ("const int* __restrict__", "int64", "int32"),
            ("double*", "int64", "float64"),
            ("float*", "int32", "float32"),
            ("int*", "bool", "int32"),
            ("float*", "complex128", "float32"),
        ],
    )
    def test_other_element_type(self, kind, dtype, wanted):
        message = only(judge(takes(kind), arrays().zeros(8, dtype)), "argument-type", "warning")
        assert f"the array is {dtype}" in message
        assert f".astype(np.{wanted})" in message

    @pytest.mark.parametrize(
        ("kind", "dtype"),
        [
            ("float*", "float32"),
            ("void*", "float64"),
            ("char*", "float64"),
            ("const unsigned char*", "int64"),
            ("float*", "uint8"),
            ("float4*", "float32"),
            ("int2*", "int64"),
            ("unsigned*", "int32"),
            ("long*", "uint64"),
            ("bool*", "bool"),
            ("float*", "complex64"),
            ("unsigned short*", "float16"),
            ("float**", "uint64"),
        ],
    )
    def test_element_types_that_go_together(self, kind, dtype):
        assert not judge(takes(kind), arrays().zeros(8, dtype)).findings

    def test_address_as_an_integer(self):
        assert not judge(takes("unsigned long long"), floats()).findings

    def test_empty_placeholder_of_any_type(self):
        assert not judge(takes("int*"), arrays().empty(0)).findings

    @pytest.mark.gpu
    @pytest.mark.parametrize("size", [1, 8])
    def test_host_array_for_a_pointer(self, size):
        with gridmagic.check(), pytest.raises(gridmagic.LaunchError, match=r"cp\.asarray"):
            scale()((1,), (8,), (np.zeros(size, np.float32), np.float32(2), 8))

    def test_host_array_stands_in_during_a_dry_run(self):
        assert not judged(scale(), 1, 8, np.zeros(8, np.float32), np.float32(2), 8).findings


class TestLayout:
    @pytest.mark.parametrize(
        ("view", "word"),
        [
            (lambda a: a.T, "transposed"),
            (lambda a: a[:, :3], "sliced"),
            (lambda a: a[:, 2], "sliced"),
            (lambda a: a[::-1], "sliced"),
            (lambda a: arrays().broadcast_to(a[0], (4, 6)), "broadcast"),
        ],
    )
    def test_view_whose_strides_matter(self, view, word):
        message = only(judge(takes("float*"), view(floats((4, 6)))), "argument-layout", "warning")
        assert f"a {word} view" in message
        assert "strides are ignored" in message

    @pytest.mark.parametrize(
        "view",
        [
            lambda a: a[1:3],
            lambda a: a[2],
            lambda a: a[:1].T,
            lambda a: a.reshape(2, 12),
            lambda a: arrays().asfortranarray(a),
        ],
    )
    def test_contiguous_view_or_deliberate_fortran_order(self, view):
        assert not judge(takes("float*"), view(floats((4, 6)))).findings

    @pytest.mark.parametrize(
        ("index", "codes"), [("y * columns + x", ["argument-layout"]), ("x * rows + y", [])]
    )
    def test_fortran_order_that_a_transpose_left_behind(self, index, codes):
        body = f"int x = threadIdx.x, y = threadIdx.y; a[{index}] = 1;"
        a = arrays().zeros((6, 4)).T.astype(np.float32)
        launch = judged(raw("float* a, int rows, int columns", body), 1, (6, 4), a, 4, 6)
        assert [found.code for found in launch.findings] == codes

    @pytest.mark.parametrize(("order", "codes"), [("C", ["argument-layout"]), ("F", [])])
    def test_fortran_order_beside_an_array_that_is_indexed_alike(self, order, codes):
        kernel = raw("float* a, float* out", "out[threadIdx.x] = 2 * a[threadIdx.x];")
        a, out = (arrays().zeros((4, 4), np.float32, each) for each in ("F", order))
        assert [found.code for found in judged(kernel, 1, 16, a, out).findings] == codes

    @pytest.mark.parametrize("name", ["row_stride", "step"])
    def test_kernel_that_is_told_the_stride(self, name):
        kernel = raw(f"float* a, int {name}", f"a[threadIdx.x * {name}] = 1;")
        assert not judged(kernel, 1, 4, floats((4, 6))[:, 2], 6).findings

    @pytest.mark.parametrize(
        "body",
        [
            "a[threadIdx.x * rows * columns] = 1;",
            "int plane = rows * columns; float* at = a + plane * threadIdx.x; *at = 1;",
            "for (int i = 0; i < 4; i++) { *a = 1; a += rows * columns; }",
        ],
    )
    @pytest.mark.parametrize("rows", [4, 5])
    def test_stride_that_is_passed_as_two_factors(self, body, rows):
        kernel, view = raw("float* a, int rows, int columns", body), floats((4, rows, 6))[:, 0, 0]
        assert not judged(kernel, 1, 4, view, rows, 6).findings
        launch = judged(kernel, 1, 4, view, rows, 7)
        assert "ascontiguousarray" in only(launch, "argument-layout", "warning")
        assert (launch.findings[0].array, launch.findings[0].argument) == ("a", 0)

    def test_stride_that_the_kernel_has_built_in(self):
        assert not judged(raw("float* a", "a[2 * threadIdx.x] = 1;"), 1, 4, floats()[::2]).findings


@pytest.mark.parametrize(("dtype", "codes"), [("float32", []), ("float64", ["argument-type"])])
def test_numba_signature_takes_an_array_unconverted(dtype, codes):
    @cuda.jit("void(float32[:], float32)")
    def fill(a, value):
        a[0] = value

    assert [found.code for found in judged(fill, 1, 1, np.zeros(1, dtype), 2).findings] == codes
