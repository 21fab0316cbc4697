"""Correct kernels give a GPU's results, and no finding."""

import ctypes
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gridmagic.engine import ptx
from tests.engine.ptx.launches import loaded, needs_compiler, needs_nvrtc, on_device, run

pytestmark = needs_compiler
K = 'extern "C" __global__ void k'
RANDOM = np.random.default_rng(0)


def test_vector_add():
    code = f"""{K}(const float* a, const float* b, float* out, size_t n) {{
        for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
            out[i] = a[i] + b[i];
    }}"""
    a, b, out = RANDOM.random((3, 1000), "f4")
    run(code, 3, 64, a=a, b=b, out=out, n=np.uint64(1000))
    assert_array_equal(out, a + b)


def test_tiled_product_has_its_shared_arrays_as_written():
    code = f"""#define TILE 8
    {K}(const float* a, const float* b, float* out, int n) {{
        __shared__ float left[TILE][TILE], right[TILE][TILE + 1];
        int tx = threadIdx.x, ty = threadIdx.y;
        int x = blockIdx.x * TILE + tx, y = blockIdx.y * TILE + ty;
        float total = 0;
        for (int start = 0; start < n; start += TILE) {{
            left[ty][tx] = a[y * n + start + tx];
            right[ty][tx] = b[(start + ty) * n + x];
            __syncthreads();
            for (int i = 0; i < TILE; i++) total += left[ty][i] * right[i][tx];
            __syncthreads();
        }}
        out[y * n + x] = total;
    }}"""
    a, b, out = RANDOM.random((3, 24, 24), "f4")
    seen = run(code, (3, 3), (8, 8), a=a, b=b, out=out, n=24)
    assert_allclose(out, a @ b, rtol=1e-5)
    arrays = {one["name"]: (one["dtype"], one["shape"]) for one in seen.trace.summary()["arrays"]}
    assert (arrays["left"], arrays["right"]) == (("float32", [8, 8]), ("float32", [8, 9]))


def test_dynamic_shared_memory_and_atomics():
    code = f"""{K}(const unsigned char* values, int* counts, int* most) {{
        extern __shared__ int bins[];
        bins[threadIdx.x] = 0;
        __syncthreads();
        atomicAdd(&bins[values[blockIdx.x * blockDim.x + threadIdx.x]], 1);
        __syncthreads();
        atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
        atomicMax(most, values[blockIdx.x * blockDim.x + threadIdx.x]);
    }}"""
    values, counts, most = RANDOM.integers(0, 60, 640, "u1"), np.zeros(64, "i4"), np.zeros(1, "i4")
    run(code, 10, 64, 256, values=values, counts=counts, most=most)
    assert_array_equal(counts, np.bincount(values, minlength=64))
    assert most == values.max()


def test_shuffles_votes_and_counting_barriers():
    code = f"""{K}(int* out) {{
        int t = threadIdx.x, *row = out + 10 * t;
        row[0] = __shfl_down_sync(~0, t, 3, 16);
        row[1] = __shfl_up_sync(~0, t, 2, 8);
        row[2] = __shfl_xor_sync(~0, t, 5);
        row[3] = __shfl_sync(~0, t, 11, 4);
        row[4] = __ballot_sync(~0, t % 32 < 3);
        row[5] = __any_sync(~0, t == 40) + 2 * __all_sync(~0, t < 32);
        row[6] = __syncthreads_count(t % 4 == 0);
        row[7] = __syncthreads_or(t == 9) + 2 * __syncthreads_and(t != 9);
        row[8] = __match_any_sync(~0, t / 4);
        row[9] = t % 2 ? __activemask() : 0;
    }}"""
    run(code, 1, 64, out=(out := np.zeros((64, 10), "u4")))
    for t, row in enumerate(out.tolist()):
        shuffled = [t + 3 * (t % 16 < 13), t - 2 * (t % 8 >= 2), t ^ 5, t // 4 * 4 + 3]
        voted = [7, 1 if t >= 32 else 2, 16, 1, 15 << t % 32 // 4 * 4, 0xAAAAAAAA * (t % 2)]
        assert row == shuffled + voted


def test_a_warp_that_relies_on_volatile_memory_runs_in_step():
    code = f"""{K}(const int* a, int* out) {{
        __shared__ int partial[64];
        int t = threadIdx.x;
        partial[t] = a[t];
        __syncthreads();
        volatile int* s = partial;
        if (t < 32) for (int half = 32; half; half /= 2) s[t] += s[t + half];
        if (t == 0) *out = s[0];
    }}"""
    run(code, 1, 64, a=np.arange(64, dtype="i4"), out=(out := np.zeros(1, "i4")))
    assert out == 63 * 32


def test_a_lock():
    code = f"""{K}(int* lock, int* total) {{
        while (atomicCAS(lock, 0, 1));
        __threadfence();
        *total += 1;
        __threadfence();
        atomicExch(lock, 0);
    }}"""
    run(code, 3, 40, lock=np.zeros(1, "i4"), total=(total := np.zeros(1, "i4")))
    assert total == 120


def test_a_flag_that_a_later_block_sets():
    code = f"""{K}(volatile int* flag, int* value, int* out) {{
        if (blockIdx.x == 2 && threadIdx.x == 0) {{ *value = 7; __threadfence(); *flag = 1; }}
        while (*flag == 0);
        __threadfence();
        out[blockIdx.x * blockDim.x + threadIdx.x] = *value;
    }}"""
    flag, value, out = np.zeros(1, "i4"), np.zeros(1, "i4"), np.zeros(120, "i4")
    run(code, 3, 40, flag=flag, value=value, out=out)
    assert (out == 7).all()


def test_a_flag_that_guards_no_data():
    code = f"""{K}(volatile int* flag) {{
        if (blockIdx.x == 1) {{ __threadfence(); *flag = 1; }}
        while (*flag == 0);
    }}"""
    run(code, 2, 1, flag=np.zeros(1, "i4"))


def test_an_atomic_on_the_word_around_an_arrays_last_byte():
    code = f"""{K}(char* a) {{
        size_t at = (size_t)(a + threadIdx.x);
        atomicAdd((unsigned*)(at & ~(size_t)3), 1 << 8 * (at & 3));
    }}"""
    run(code, 2, 5, a=(a := on_device(np.zeros(5, "i1"))))
    assert (a == 2).all()


def test_recursion_function_pointers_and_barriers_in_calls():
    code = f"""
    __device__ __noinline__ int fib(int n) {{
        int memo[3] = {{n, n - 1, n - 2}};
        return n < 2 ? memo[n / 2] : fib(memo[1 + n / 99]) + fib(memo[2]);
    }}
    __device__ int twice(int n) {{ return 2 * n; }}
    __device__ int (*table[])(int) = {{fib, twice}};
    struct Pair {{ int* cells; double scale; }};
    __device__ __noinline__ Pair rotate(Pair pair, int turns) {{
        if (!turns) return pair;
        int next = pair.cells[(threadIdx.x + 1) % blockDim.x];
        __syncthreads();
        pair.cells[threadIdx.x] = next;
        __syncthreads();
        Pair inner = rotate(pair, turns - 1);
        return {{inner.cells, inner.scale + next}};
    }}
    {K}(int* out, double* sums, int turns) {{
        out[threadIdx.x] = table[threadIdx.x % 2](threadIdx.x);
        __syncthreads();
        sums[threadIdx.x] = rotate({{out, 0.5}}, turns).scale;
    }}"""
    run(code, 1, 8, out=(out := np.zeros(8, "i4")), sums=(sums := np.zeros(8)), turns=2)
    first = np.array([0, 2, 1, 6, 3, 10, 8, 14])
    assert_array_equal(out, np.roll(first, -2))
    assert_array_equal(sums, 0.5 + np.roll(first, -1) + out)


@pytest.mark.parametrize("options", [(), pytest.param(("-G",), marks=needs_nvrtc)])
def test_virtual_functions(options):
    code = f"""struct Shape {{ int side; __device__ virtual int area() {{ return side * side; }} }};
    struct Line : Shape {{ __device__ int area() override {{ return 0; }} }};
    {K}(int* out) {{
        Shape square;
        Line line;
        Shape* shapes[] = {{&square, &line}};
        square.side = line.side = threadIdx.x;
        out[threadIdx.x] = shapes[threadIdx.x % 2]->area();
    }}"""
    run(loaded(code, *options), 1, 5, out=(out := np.ones(5, "i4")))
    assert out.tolist() == [0, 0, 4, 0, 16]


def test_a_register_outlasts_a_call_through_a_pointer():
    module = ptx.LoadedModule(""".func nothing() { ret; }
    .entry k(.param .u64 p) {
        .reg .b64 out, f; .reg .b32 r;
        ld.param.u64 out, [p]; mov.u32 r, 7; mov.u64 f, nothing;
        kind: .callprototype ()_ ();
        call f, (), kind;
        st.u32 [out], r;
    }""")
    run(module, 1, 1, out=(out := np.zeros(1, "i4")))
    assert out == 7


def test_variables_outlive_a_launch_and_a_trace_leaves_them_alone():
    module = loaded(f"""__constant__ float weights[2][2] = {{{{1, 2}}, {{3}}}};
    __device__ int calls = 5;
    __device__ int* counter = &calls;
    {K}(float* out) {{
        out[threadIdx.x] = weights[threadIdx.x / 2][threadIdx.x % 2];
        atomicAdd(counter, 1);
    }}""")
    ctypes.c_float.from_address(module.variable("weights").address + 12).value = 7
    for _ in range(2):
        seen = run(module, 1, 4, out=(out := np.zeros(4, "f4")))
        seen.trace.detail({"kind": "thread", "block": [0, 0, 0], "thread": [3, 0, 0]})
    assert_array_equal(out, [1, 2, 3, 7])
    assert ctypes.c_int.from_address(module.variable("calls").address).value == 13


def test_pointers_in_a_struct_and_in_an_array_are_followed_on_copies_too():
    code = f"""struct Batch {{ int count; int** rows; short add[3]; }};
    {K}(Batch batch) {{
        for (int i = 0; i < batch.count; i++) batch.rows[i][threadIdx.x] += batch.add[i];
    }}"""
    rows = [on_device(np.zeros(4, "i4")) for _ in range(3)]
    table = on_device(np.array([row.ctypes.data for row in rows], "u8"))
    layout = np.dtype([("count", "i4"), ("rows", "u8"), ("add", "i2", 3)], align=True)
    seen = run(code, 1, 4, batch=np.array((3, table.ctypes.data, (1, 2, 3)), layout)[()])
    seen.trace.detail({"kind": "thread", "block": [0, 0, 0], "thread": [3, 0, 0]})
    assert_array_equal(rows, [[1] * 4, [2] * 4, [3] * 4])


def test_a_view_may_reach_into_its_base():
    code = f"{K}(const int* a, int* out) {{ out[threadIdx.x] = a[(int)threadIdx.x - 1]; }}"
    whole = on_device(np.arange(10, dtype="i4"))
    run(code, 1, 4, a=whole[3:5], out=(out := on_device(np.zeros(9, "i4")))[:4])
    assert_array_equal(out, [2, 3, 4, 5, 0, 0, 0, 0, 0])


def test_vector_types_and_local_arrays():
    code = f"""{K}(const float4* a, int2* out) {{
        float4 v = a[threadIdx.x];
        float parts[4] = {{v.x, v.y, v.z, v.w}};
        out[threadIdx.x] = make_int2(parts[threadIdx.x % 4], parts[(int)v.x % 3]);
    }}"""
    a = on_device(np.arange(32, dtype="f4").reshape(8, 4))
    run(code, 1, 8, a=a, out=(out := on_device(np.zeros((8, 2), "i4"))))
    assert out.tolist() == [[4 * t + t % 4, 4 * t + 4 * t % 3] for t in range(8)]


@pytest.mark.parametrize(("type_", "suffix", "dtype"), [("float", "f", "f4"), ("double", "", "f8")])
def test_math_functions(type_, suffix, dtype):
    names = ["sin", "cos", "tan", "exp", "log", "log1p", "tanh", "erf", "sqrt", "lgamma", "atan"]
    calls = "".join(f"*out++ = {name}{suffix}(x);" for name in names)
    code = f"""{K}(const {type_}* a, {type_}* out) {{
        {type_} x = a[threadIdx.x];
        out += threadIdx.x * {len(names) + 1};
        {calls} *out = pow{suffix}(x, -x / 8);
    }}"""
    a = np.array([1e-20, 1e-3, 0.3, 1.5, 3, 17.25, 80], dtype)
    run(code, 1, len(a), a=a, out=(out := np.zeros((len(a), len(names) + 1), dtype)))
    expected = [[*(getattr(math, name)(x) for name in names), x ** (-x / 8)] for x in a.tolist()]
    assert_allclose(out, expected, rtol=8 * np.finfo(dtype).eps)


def test_math_functions_that_depend_on_the_format():
    code = f"""{K}(float* a) {{
        a[0] = nextafterf(a[0], 2); a[1] = ldexpf(a[1], ilogbf(a[2])); a[2] = fmodf(a[2], 4);
    }}"""
    run(code, 1, 1, a=(a := np.array([1, 3, 9], "f4")))
    assert a.tolist() == [1 + 2**-23, 24, 1]


def test_printf_is_that_of_c(capsys):
    code = f"""{K}(const char* word, int n) {{
        printf("%d|%5u|%-4x|%#o|%lld|%hd|%c|%%|", -n, n, 255, 8, -(1LL << 40), (short)-2, 'a');
        printf("%.2f|%08.1e|%g|%*.*f|", 0.125f, 1e10, 0.5, 6, 1, 2.0);
        printf("%6s|%.2s|%s\\n", "é", word, word);
        printf("%d %q\\n", threadIdx.x);
    }}"""
    run(code, 1, 1, word=np.frombuffer(b"word", "u1").copy(), n=7)
    assert capsys.readouterr().out == (
        "-7|    7|ff  |010|-1099511627776|-2|a|%|0.12|01.0e+10|0.5|   2.0|    é|wo|word\n0 %q\n"
    )


@needs_nvrtc
def test_halves():
    code = f"""#include <cuda_fp16.h>
    {K}(const __half2* a, __half2* out, __half* total) {{
        out[threadIdx.x] = __hmul2(a[threadIdx.x], a[threadIdx.x]);
        atomicAdd(total, __float2half(0.25f));
    }}"""
    a, out = RANDOM.normal(size=(2, 16)).astype("f2")
    run(code, 1, 8, a=a, out=out, total=(total := np.zeros(1, "f2")))
    assert_array_equal(out, a * a)
    assert total == 2


@needs_nvrtc
@pytest.mark.parametrize("capability", [(7, 5), (8, 0)])
def test_cooperative_groups(capability):
    code = f"""#include <cooperative_groups.h>
    #include <cooperative_groups/reduce.h>
    namespace cg = cooperative_groups;
    {K}(int* sums, int* out) {{
        auto grid = cg::this_grid();
        auto tile = cg::tiled_partition<8>(cg::this_thread_block());
        int rank = grid.thread_rank(), sum = cg::reduce(tile, rank, cg::plus<int>());
        if (tile.thread_rank() == 0) sums[rank / 8] = sum;
        grid.sync();
        out[rank] = sums[(grid.size() - 1 - rank) / 8];
    }}"""
    sums, out = np.zeros(24, "i4"), np.zeros(192, "i4")
    run(loaded(code, capability=capability), 3, 64, sums=sums, out=out)
    assert_array_equal(out, np.arange(192).reshape(-1, 8).sum(axis=1).repeat(8)[::-1])
