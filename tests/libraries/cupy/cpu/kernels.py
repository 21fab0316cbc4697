"""Raw kernels that use the language and its built-ins. Each returns its result and NumPy's."""

import math

import numpy as np

CASES = {}
NEED_HEADERS = set()
rng = np.random.default_rng


def case(function):
    CASES[function.__name__] = function
    return function


def needs_headers(function):
    NEED_HEADERS.add(function.__name__)
    return case(function)


def kernel(cp, parameters, body, before="", **options):
    index = "int i = blockIdx.x * blockDim.x + threadIdx.x;"
    code = f'{before}\nextern "C" __global__ void k({parameters}) {{\n{index}\n{body}\n}}'
    return cp.RawKernel(code, "k", **options)


def table(cp, c_type, x, y, formulas):
    """Evaluate expressions of `x` and `y`, and the functions that they should equal."""
    rows = "".join(f"out[{row} * {len(x)} + i] = {text};\n" for row, text in enumerate(formulas))
    body = f"{c_type} x = xs[i], y = ys[i], t, u; int n;\n{rows}"
    out = cp.zeros((len(formulas), len(x)), x.dtype)
    launch = kernel(cp, f"const {c_type}* xs, const {c_type}* ys, {c_type}* out", body)
    launch((1,), (len(x),), (cp.asarray(x), cp.asarray(y), out))
    pairs = list(zip(x.tolist(), y.tolist(), strict=True))
    return out, np.array([[f(*pair) for pair in pairs] for f in formulas.values()]).astype(x.dtype)


def assert_same(got, expected):
    got, expected = np.asarray(got), np.asarray(expected)
    if got.dtype.kind in "fc":
        tolerance = 8 * np.finfo(got.dtype).eps
        np.testing.assert_allclose(got, expected, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(got, expected)


def maths(cp, c_type, dtype, f):
    x, y = rng(1).uniform(0.1, 0.9, (2, 16)).astype(dtype)
    unary = "sin cos tan asin acos atan sinh cosh tanh asinh atanh exp expm1 log log2 log10 log1p"
    formulas = {
        f"{name}{f}(x)": lambda x, y, name=name: getattr(math, name)(x)
        for name in f"{unary} sqrt erf erfc lgamma".split()
    }
    for name in ("pow", "atan2", "hypot", "fmod", "remainder", "copysign"):
        formulas[f"{name}{f}(x, y)"] = getattr(math, name)
    formulas |= {
        f"floor{f}(-4 * x) + ceil{f}(4 * y)": lambda x, y: -4 * x // 1 - (-4 * y // 1),
        f"round{f}(int(8 * x) + 0.5)": lambda x, y: int(8 * x) + 1,
        f"rint{f}(int(8 * x) + 0.5)": lambda x, y: round(int(8 * x) + 0.5),
        f"rsqrt{f}(x)": lambda x, y: x**-0.5,
        f"cbrt{f}(x)": lambda x, y: x ** (1 / 3),
        f"exp10{f}(x)": lambda x, y: 10**x,
        f"sinpi{f}(x) - cospi{f}(y)": lambda x, y: math.sin(math.pi * x) - math.cos(math.pi * y),
        f"normcdf{f}(x)": lambda x, y: math.erfc(-x / 2**0.5) / 2,
        f"fma{f}(x, y, x)": lambda x, y: x * y + x,
        f"(sincos{f}(x, &t, &u), t - u)": lambda x, y: math.sin(x) - math.cos(x),
        f"(t = frexp{f}(x, &n), t + n)": lambda x, y: sum(math.frexp(x)),
        f"(t = modf{f}(4 * x, &u), t - u)": lambda x, y: 4 * x % 1 - 4 * x // 1,
        f"norm3d{f}(x, y, x)": lambda x, y: math.hypot(x, y, x),
        f"ldexp{f}(x, 3)": lambda x, y: 8 * x,
        "min(x, y) - max(x, y) + abs(-x)": lambda x, y: x - abs(x - y),
        "pow(x, 2) + sqrt(4.0f) + isnan(x) + isinf(x / (y - y))": lambda x, y: x * x + 3,
    }
    return table(cp, c_type, x, y, formulas)


@case
def float_maths(cp):
    return maths(cp, "float", "f4", "f")


@case
def double_maths(cp):
    return maths(cp, "double", "f8", "")


@case
def integer_intrinsics(cp):
    x, y = rng(2).integers(0, 2**32, (2, 16), "u4")
    x[:3] = 0, 1, 2**32 - 1
    formulas = {
        "__popc(x)": lambda x, y: x.bit_count(),
        "__clz(x)": lambda x, y: 32 - x.bit_length(),
        "__ffs(x)": lambda x, y: (x & -x).bit_length(),
        "__brev(x)": lambda x, y: int(f"{x:032b}"[::-1], 2),
        "__umulhi(x, y)": lambda x, y: x * y >> 32,
        "__umul24(x, y)": lambda x, y: (x % 2**24) * (y % 2**24) % 2**32,
        "__byte_perm(x, y, 0x5410)": lambda x, y: x % 2**16 | y % 2**16 << 16,
        "min(x, 5) + max(int(y), 0)": lambda x, y: min(x, 5) + y * (y < 2**31),
        "x / (y | 1) + x % 7": lambda x, y: x // (y | 1) + x % 7,
        "__funnelshift_l(x, y, 36) ^ __funnelshift_r(x, y, 32)": lambda x, y: (
            (y << 4 | x >> 28) % 2**32 ^ x
        ),
        "__double2loint(__hiloint2double(1, umin(x, __ldg(ys + i))))": min,
        "__float2uint_ru((x % 64) / 8.0f)": lambda x, y: -(x % 64 // -8),
        "__float_as_uint(x % 2 + 1.0f)": lambda x, y: (127 + x % 2) << 23,
    }
    return table(cp, "unsigned", x, y, formulas)


@case
def shuffles_and_votes(cp):
    values = rng(3).integers(0, 2**40, 32)
    body = """
        long long v = a[i];
        out[i] = __shfl_sync(~0u, v, 3, 16);
        out[32 + i] = __shfl_up_sync(~0u, v, 2);
        out[64 + i] = __shfl_down_sync(~0u, double(v), 2);
        out[96 + i] = __shfl_xor_sync(~0u, int(v % 1000), 5);
        out[128 + i] = __ballot_sync(~0u, v & 1);
        out[160 + i] = __any_sync(~0u, i == 7) + 2 * __all_sync(~0u, i);
        out[160 + i] += 4 * __syncthreads_count(i < 9);
    """
    out, lane = cp.zeros((6, 32), "i8"), np.arange(32)
    kernel(cp, "long long* a, long long* out", body)((1,), (32,), (cp.asarray(values), out))
    return out, [
        values[lane // 16 * 16 + 3],
        values[np.where(lane < 2, lane, lane - 2)],
        values[np.where(lane > 29, lane, lane + 2)],
        values[lane ^ 5] % 1000,
        np.full(32, ((values & 1) << lane).sum()),
        np.full(32, 37),
    ]


@case
def atomics(cp):
    body = """
        atomicAdd(out, i); atomicSub(out + 1, i); atomicMin(out + 2, 50 - i); atomicMax(out + 3, i);
        atomicOr(out + 4, 1 << i % 5); atomicXor(out + 5, i); atomicInc((unsigned*)out + 6, 6u);
        for (int seen = 0, was; (was = atomicCAS(out + 7, seen, seen + 2)) != seen;) seen = was;
        atomicAdd(sums, 0.5 * i);
    """
    out, sums = cp.zeros(8, "i4"), cp.zeros(1)
    kernel(cp, "int* out, double* sums", body)((2,), (50,), (out, sums))
    return cp.concatenate([out, sums.astype("i4")]), [4950, -4950, -49, 99, 31, 0, 2, 200, 2475]


@case
def tiled_matrix_product(cp):
    a, b = rng(4).integers(0, 9, (2, 20, 20)).astype("f4")
    body = """
        __shared__ float left[8][8], right[8][8];
        int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 8 + y;
        float sum = 0;
        for (int base = 0; base < n; base += 8) {
            left[y][x] = row < n && base + x < n ? a[row * n + base + x] : 0;
            right[y][x] = i < n && base + y < n ? b[(base + y) * n + i] : 0;
            __syncthreads();
            for (int j = 0; j < 8; j++) sum += left[y][j] * right[j][x];
            __syncthreads();
        }
        if (row < n && i < n) out[row * n + i] = sum;
    """
    out = cp.empty((20, 20), "f4")
    launch = kernel(cp, "const float* a, const float* b, float* out, int n", body)
    launch((3, 3), (8, 8), (cp.asarray(a), cp.asarray(b), out, 20))
    return out, a @ b


@case
def dynamic_shared_memory_beyond_the_default(cp):
    body = """
        extern __shared__ int held[];
        held[14999 - i] = i;
        __syncthreads();
        out[i] = held[14999 - (i + 1) % 64];
    """
    launch, out = kernel(cp, "int* out", body), cp.zeros(64, "i4")
    launch.max_dynamic_shared_size_bytes = 60000
    launch((1,), (64,), (out,), shared_mem=60000)
    return out, np.roll(np.arange(64), -1)


@case
def vectors_local_arrays_and_recursion(cp):
    before = "__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
    body = """
        int4 v = a[i];
        int parts[4] = {v.x, v.y, v.z, v.w};
        a[i] = make_int4(parts[i % 4], fib(v.x % 8), v.w, dim3(blockDim).x);
    """
    a = cp.arange(24, dtype="i4").reshape(6, 4)
    kernel(cp, "int4* a", body, before)((1,), (6,), (a,))
    return a, [[4 * i + i % 4, 3 * (i % 2), 4 * i + 3, 6] for i in range(6)]


@case
def arguments_by_value(cp):
    before = "struct Span { const double* data; short step; float shift; };"
    parameters = "double* out, Span span, char c, bool b, float f, double d, long long n, int* none"
    body = "out[i] = span.data[i * span.step] + span.shift + c + b + f + d + (n >> 40) + !none;"
    data, out = cp.arange(8.0), cp.zeros(4)
    span = np.array([(data.data.ptr, 2, 0.5)], np.dtype("u8, i2, f4", align=True))
    args = out.data, span, np.int8(3), True, np.float32(0.25), 10.0, -(2**41), None, 99
    kernel(cp, parameters, body, before)((1,), (4,), args)
    return out, np.arange(0, 8, 2) + 13.75


@case
def a_view_reaches_into_its_base(cp):
    a = cp.arange(12, dtype="i4").reshape(3, 4)
    kernel(cp, "int* row", "row[i] = row[i - 4] + row[i + 4];")((1,), (4,), (a[1],))
    return a[1], [8, 10, 12, 14]


@case
def templates_and_variables(cp):
    code = """
        __constant__ float weights[2];
        __device__ int launches = 10;
        template <class T, int N> __global__ void scale(T* a) {
            a[threadIdx.x] = a[threadIdx.x] * weights[N] + OFFSET;
            if (!threadIdx.x) launches++;
        }
    """
    names = ["scale<float, 0>", "scale<double, 1>"]
    module = cp.RawModule(code=code, options=("-DOFFSET=1",), name_expressions=names)
    cp.ndarray(2, "f4", module.get_global("weights")).set(np.float32([2, 3]))
    launches = cp.ndarray(1, "i4", module.get_global("launches"))
    first, arrays = launches.copy(), [cp.ones(2, "f4"), cp.ones(2, "f8")]
    for name, array in zip(names, arrays, strict=True):
        module.get_function(name)((1,), (2,), (array,))
    return cp.concatenate([*arrays, launches - first]), [3, 3, 4, 4, 2]


@needs_headers
def halves(cp):
    x = rng(5).uniform(-4, 4, 16).astype("f2")
    a = cp.asarray(x)
    body = "a[i] = __float2half(__half2float(a[i] * a[i]) / 4) - a[i];"
    kernel(cp, "__half* a", body, "#include <cuda_fp16.h>")((1,), (16,), (a,))
    return a, x * x / 4 - x


@needs_headers
def complex_numbers(cp):
    x = rng(6).uniform(-1, 1, 16).view("c16")
    a = cp.asarray(x)
    body = "a[i] = exp(a[i]) * conj(a[i]) / z + abs(a[i]) + complex<double>(0, a[i].real());"
    launch = kernel(
        cp, "complex<double>* a, complex<double> z", body, "#include <cupy/complex.cuh>"
    )
    launch((1,), (8,), (a, 1 + 2j))
    return a, np.exp(x) * x.conj() / (1 + 2j) + abs(x) + 1j * x.real


@needs_headers
def tiles_of_cooperative_groups(cp):
    before = "#include <cooperative_groups.h>\nnamespace cg = cooperative_groups;"
    body = """
        auto tile = cg::tiled_partition<8>(cg::this_thread_block());
        int sum = i;
        for (int step = 4; step; step /= 2) sum += tile.shfl_down(sum, step);
        if (tile.thread_rank() == 0) out[i / 8] = sum;
    """
    out = cp.zeros(8, "i4")
    kernel(cp, "int* out", body, before)((1,), (64,), (out,))
    return out, np.arange(64).reshape(8, 8).sum(1)
