"""A kernel's mistakes are named in the user's terms, and none of them harms the process."""

import signal

import numpy as np
import pytest

from gridmagic.engine import ptx
from gridmagic.engine.run import Run
from tests.engine.ptx.launches import (
    finding,
    job,
    loaded,
    needs_compiler,
    needs_nvrtc,
    observed,
    on_device,
)

pytestmark = needs_compiler
K = 'extern "C" __global__ void k'


def floats(count=8):
    return on_device(np.zeros(count, "f4"))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("b[threadIdx.x + n] = 1;", "b[8] is out of bounds: b has 8 elements."),
        ("b[0] = a[-n];", "a[-5] is out of bounds: a has 8 elements"),
        ("b[0] = a[(long long)n << 40];", "a[5497558138880] is out of bounds"),
        ("(threadIdx.x % 2 ? a : b)[threadIdx.x + n] = 1;", "a[8] is out of bounds"),
        ("for (int i = 0; i < n * n; i++) { a[i] = 1; float* c = a; a = b; b = c; }", "a[8] is"),
        ("far(b, 2 * n);", "b[10] is out of bounds"),
        ("__shared__ float s[2][3]; s[n][0] = 1; __syncthreads(); *a = s[0][n];", "s[15] is out"),
        ("extern __shared__ float s[]; s[n] = 1;", "gives 0 bytes of dynamic shared memory"),
        ("*a = table[n];", "table[5] is out of bounds: table has 3 elements."),
        ("float own[9] = {*a}; own[n] = 1; *a = own[n * 1000];", "outside this thread's local"),
        ("*(float*)((char*)a + n) = 1;", "4 bytes at byte 5 of a is misaligned"),
        ("*(double*)(a + n) = 1;", "8 bytes at byte 20 of a is misaligned"),
        ("atomicAdd(a + 2 * n, 1);", "a[10] is out of bounds"),
        ("**(float**)a = 1;", "A null pointer is followed."),
        ("*(float*)((long long)n << 40) = 1;", "4 bytes at 0x50000000000 is in no array"),
    ],
)
def test_a_bad_address_is_found_at_its_line(body, message):
    code = f"""__constant__ float table[3] = {{1, 2, 3}};
    __device__ __noinline__ void far(float* p, int i) {{ p[i] = 1; }}
    {K}(float* a, float* b, int n) {{
        {body}
    }}"""
    found = finding(code, 1, 4, a=floats(), b=floats(), n=5)
    untraced = observed(job(code, 1, 4, a=floats(), b=floats(), n=5), traces=False)
    assert untraced.findings == [found]
    assert (found.code, found.severity) == ("out-of-bounds", "error")
    assert message in found.message
    assert ("At line 2, `" if "far" in body else f"At line 4, `{body}`") in found.message


def test_an_overrun_into_the_next_argument_is_found_and_not_made():
    both = np.zeros(16, "f4")
    found = finding(f"{K}(float* a, float* b) {{ a[8] = b[0] + 1; }}", 1, 1, a=both[:8], b=both[8:])
    assert found.message.startswith("a[8] is out of bounds")
    assert not both.any()


def test_a_stored_pointer_is_checked_against_the_live_arrays():
    code, row = f"{K}(float** rows, int i) {{ rows[1][i] = 1; }}", floats()
    rows = on_device(np.array([0, row.ctypes.data], "u8"))
    assert finding(code, 1, 1, rows=rows, i=8).message.startswith("rows[1][8] is out of bounds")
    freed = floats(2**20)
    rows[1] = freed.ctypes.data
    del freed
    assert "is in no array" in finding(code, 1, 1, rows=rows, i=2**19).message


def test_a_replay_stops_at_a_gpu_pointer_that_is_no_argument():
    kernel = loaded(f"{K}(size_t at) {{ *(float*)at = 1; }}").kernel("k")
    launch = "k", [np.uint64(2**45).tobytes()], (1, 1, 1), (1, 1, 1), 0, "test"
    with pytest.raises(ptx.UnfollowedPointerError, match="line 1"):
        Run(kernel.job(*launch, on_gpu=True)).go()


def test_keep_going_drops_the_access_and_reads_zero():
    code = f"{K}(float* a, float* b) {{ b[threadIdx.x] = a[threadIdx.x + 6] + 1; a[9] = 7; }}"
    a, b = np.ones(8, "f4"), np.zeros(4, "f4")
    seen = observed(job(code, 1, 4, a=a, b=b), keep_going=True)
    assert [found.code for found in seen.findings] == ["out-of-bounds"]
    assert b.tolist() == [2, 2, 1, 1]


@pytest.mark.parametrize(
    ("body", "code", "message"),
    [
        ("*a += 1;", "race", "atomicAdd"),
        ("s[t / 8][t % 8] = t; a[t] = s[7 - t / 8][t % 8];", "race", "reads s[4, 0]"),
        (
            "if (t < 9) s[0][t] = 1; __syncthreads(); a[t] = s[0][t];",
            "uninitialized-read",
            "s[1, 1]",
        ),
        (
            "if (t < 9) { a[t] = 1; __syncthreads(); a[t + 64] = a[8 - t]; }",
            "divergent-barrier",
            "line 3",
        ),
        ("a[blockIdx.x * 64 + t] = 1;", "uncovered", "write a[64] at line 3"),
    ],
)
def test_the_tracer_names_the_element_and_the_line(body, code, message):
    source = f"{K}(float* a) {{\n__shared__ float s[8][8]; int t = threadIdx.x;\n{body}\n}}"
    found = finding(source, 1, 64, a=floats(128))
    assert (found.code, message in found.message) == (code, True), found.message


def test_a_racing_kernel_loses_updates_as_on_a_gpu():
    observed(job(f"{K}(float* a) {{ *a += 1; }}", 1, 32, a=(a := floats())))
    assert a[0] == 1


def test_an_early_return_before_a_barrier_is_no_mistake():
    code = f"""{K}(float* a) {{
        if (threadIdx.x >= 8)
            return;
        __syncthreads();
        a[threadIdx.x] = 1;
    }}"""
    assert not observed(job(code, 1, 32, a=floats())).findings


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        ("assert(threadIdx.x < n);", ptx.KernelTrapError, r"\(2, 0, 0\).*`threadIdx.x < n` failed"),
        ("if (n) __trap();", ptx.KernelTrapError, "traps at line 4"),
        ("*a = endless(a, n);", RecursionError, "line 2.* recurses more than"),
        ("((void (*)(int))(long long)n)(1);", ptx.KernelTrapError, "no such function"),
    ],
)
def test_a_thread_that_cannot_go_on_ends_the_launch(body, error, message):
    code = f"""__device__ __noinline__ float endless(volatile float* a, int n) {{
        return *a ? 0 : endless(a, n + 1) / n; }}
    {K}(float* a, int n) {{
        {body}
    }}"""
    with pytest.raises(error, match=message):
        observed(job(code, 1, 4, a=floats(), n=2))


def test_printf_with_a_wild_string_or_too_few_values(capsys):
    code = f'{K}(int n) {{ printf("[%s]%s%d%d%d%d%d%d%d%d%d%d%d%d", (char*)(long long)n); }}'
    observed(job(code, 1, 1, n=99))
    assert capsys.readouterr().out.startswith("[]")


@pytest.mark.parametrize("loop", ["while (!*a);", "for (;;) __syncthreads();", "while (n) *a = 1;"])
@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer")
def test_an_endless_kernel_can_be_interrupted(loop):
    run = Run(job(f"{K}(volatile float* a, int n) {{ {loop} }}", 1, 4, a=floats(), n=1))
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run.go(
                heartbeat=lambda _: (
                    run.heartbeats == 1 and signal.setitimer(signal.ITIMER_REAL, 0.02)
                )
            )
    finally:
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize(
    ("assembly", "message"),
    [
        (
            "tex.1d.v4.f32.s32 {%0, %0, %0, %0}, [%1, {0}];",
            "`tex.1d.v4.f32.s32`, which uses a texture",
        ),
        ("mma.sync.aligned.m8n8k4.row.col.f64 {%0}, {%1};", "which uses tensor cores"),
        ("add.unheard_of.f32 %0, %0, %0;", "`add.unheard_of.f32`"),
        ("add.f32 %0, %0;", "which is not well formed"),
        ("add.f32 %0, %0, nothing;", "the register nothing"),
        ("bar.sync 1, 32;", "a barrier for part of a block"),
    ],
)
def test_what_cannot_run_is_refused_by_name_and_line_though_never_reached(assembly, message):
    code = f'{K}(float* a, int n) {{\nif (n) asm volatile("{assembly}" : "+f"(*a) : "l"(a));\n}}'
    with pytest.raises(ptx.UnsupportedPtxError, match=rf"{message}, at line 2, `if \(n\) asm"):
        job(code, 1, 1, a=floats(), n=0)


def test_a_function_that_is_not_defined_is_refused():
    code = f"\n{K}(void** a) {{ *a = malloc(8); }}"
    with pytest.raises(ptx.UnsupportedPtxError, match="a call of malloc, at line 2"):
        job(code, 1, 1, a=floats())


@needs_nvrtc
def test_a_header_is_named_by_the_line_that_calls_it():
    code = f"{K}(float* a, cudaTextureObject_t t) {{\n*a = tex1Dfetch<float>(t, 0);\n}}"
    with pytest.raises(ptx.UnsupportedPtxError, match="a texture, at line 2"):
        job(loaded(code), 1, 1, a=floats(), t=np.uint64(0))
