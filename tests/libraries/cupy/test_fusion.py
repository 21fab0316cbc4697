"""The CUDA C++ rewrite and its verification, with the real compiler and no GPU."""

import pickle
import random
from dataclasses import replace

import pytest

import gridmagic
from gridmagic.fusion import DeclinedError
from gridmagic.languages.cuda import compilers, fusing
from gridmagic.libraries.fused.grid import fused_launches
from tests.cuda_kernels import FUSIBLE, Case, K, template

T4 = (7, 5)
each_fusible = pytest.mark.parametrize("case", FUSIBLE.values(), ids=FUSIBLE)


@pytest.fixture
def program(cupy):
    from gridmagic.libraries.cupy.nvrtc import CudaProgram

    return CudaProgram


@pytest.fixture
def verify(program):
    from gridmagic.libraries.cpp.verify import variables_to_copy, verified

    def run(case, target=T4):
        job = program(case.code, case.options, case.name_expressions), case.name, target
        return replace(verified(*job), variables=variables_to_copy(*job))

    return run


@each_fusible
def test_the_users_lines_keep_their_numbers(case, program):
    code = f'{case.code}\nstatic_assert(__LINE__ == {case.code.count(chr(10)) + 2}, "moved");'
    assert program(fusing.rewrite(code, case.name).code(), case.options).ptx(T4).text


@each_fusible
def test_source_compiles_with_both_entries(case, verify, program):
    found = verify(case)
    names = (*case.name_expressions, *found.program.name_expressions)
    compiled = program(found.program.code, case.options, names).ptx(T4)
    for name in (case.name, found.name):
        assert f".entry {compiled.symbol(name)}(" in compiled.text


def test_struct_recovers_each_index_from_the_launchers_bytes(program):
    """The compiler evaluates the real struct, and keeps a trap only where it is wrong."""
    draw = random.Random(0)
    sizes = [1, 2, 3, 7, 65_535, 65_536, 70_000, 2**31 - 1]
    grids = [(70_000, 70_000, 1), (2**31 - 1, 3, 2), (1, 2**31 - 1, 3), (1, 1, 2**31 - 1)]
    grids += [(draw.choice(sizes), draw.randrange(1, 9), draw.randrange(1, 5)) for _ in range(10)]
    grids += [tuple(draw.randrange(1, n) for n in (50, 10**6, 200)) for _ in range(20)]
    tests = []
    for nx, ny, nz in grids:
        done = 0
        for blocks, argument in fused_launches((nx, ny, nz)):
            fields = ", ".join(f"{field}u" for field in memoryview(b"".join(argument)).cast("I"))
            for block in {0, draw.randrange(blocks), blocks - 1}:
                number = done + block
                x, y, z = number % nx, number // nx % ny, number // (nx * ny)
                tests.append(f"check<{block}>({{{fields}}}, {x}, {y}, {z}, {{{nx}, {ny}, {nz}}});")
            done += blocks
        assert done == nx * ny * nz
    struct = fusing.rewrite(K + "{}", "k").code("N").partition("\n};")[0]
    struct = struct.replace("struct ", "template <unsigned N> struct ")
    code = f"""{struct}}};
    template <unsigned N> __forceinline__
    void check(const unsigned (&bytes)[9], unsigned x, unsigned y, unsigned z, dim3 size) {{
        FusedGrid<N> grid;
        memcpy(&grid, bytes, sizeof bytes);
        uint3 at = grid.blockIdx_();
        if (at.x != x || at.y != y || at.z != z || sizeof grid != sizeof bytes) asm("trap;");
        dim3 of = grid.gridDim_();
        if (of.x != size.x || of.y != size.y || of.z != size.z) asm("trap;");
    }}
    __global__ void all() {{ {"".join(tests)} }}"""
    assert "trap" not in program(code).ptx(T4).text


HIDDEN = "reads blockIdx in a place that the rewrite cannot reach"
DECLINED = {
    "qualified built-in": (Case(K + "{ *out = ::blockIdx.y; }"), HIDDEN),
    "inline PTX": (Case(K + '{ asm("mov.u32 %0, %%ctaid.y;" : "=r"(*out)); }'), HIDDEN),
    "constructor": (
        Case("struct S { int y; S() : y(blockIdx.y) {} };" + K + "{ *out = S().y; }"),
        HIDDEN,
    ),
    "cooperative groups": (
        Case(
            "#include <cooperative_groups.h>\n"
            + K
            + "{ *out = cooperative_groups::this_thread_block().group_index().y; }"
        ),
        HIDDEN,
    ),
    "one instantiation": (
        template(
            "template <int N> __global__ void k(unsigned* out) { *out = N ? ::gridDim.y : 0; }",
            "k<1>",
        ),
        "reads gridDim",
    ),
    "external function": (
        Case("extern __device__ int f();" + K + "{ *out = f(); }", options=("-rdc=true",)),
        "linked in later",
    ),
    "function pointer": (
        Case('extern "C" __global__ void k(int (*f)(), int* out) { *out = f(); }'),
        "function pointer",
    ),
    "cluster": (Case('extern "C" __global__ void __cluster_dims__(2, 1, 1) k() {}'), "clusters"),
    "made by a macro": (
        Case('#define MAKE(n) extern "C" __global__ void n() {}\nMAKE(k)'),
        "not written out",
    ),
    "specialised by a macro": (
        template(
            "template <class T> __global__ void k(T* out) { *out = 1; }\n"
            "#define SPECIAL(T) template <> __global__ void k<T>(T* out) { *out = 2; }\n"
            "SPECIAL(int)",
            "k<int>",
        ),
        "not the one written out",
    ),
    "parameter from a macro": (
        Case('#define COUNT int n\nextern "C" __global__ void k(int* a, COUNT) { *a = n; }'),
        "`COUNT` has no name",
    ),
    "directive among parameters": (
        Case('extern "C" __global__ void k(int a\n#if B\n, int b\n#endif\n) {}'),
        "preprocessor directive",
    ),
    "signature's macro redefined": (
        Case('#define N int\nextern "C" __global__ void k(N n) {\n#undef N\n#define N char\n}'),
        "its body redefines N",
    ),
    "braces in an #if": (
        Case(K + "{\n#if A\nif (out) {\n#else\nif (!out) {\n#endif\n*out = 1; }}"),
        "could not be parsed",
    ),
    "read in a debug build only": (
        Case(K + "{\n#ifdef __CUDACC_DEBUG__\n*out = ::blockIdx.y;\n#endif\n}", options=("-G",)),
        HIDDEN,
    ),
    "entry that would run another specialisation": (
        template(
            "template <class T, class = void> __global__ void k(T* out) { *out = 1; }\n"
            "template <> __global__ void k<int, void>(int* out) { *out = 2; }",
            "k<int, char>",
        ),
        "not the one written out",
    ),
    "own blockIdx": (
        Case("int y() { return blockIdx.y; }" + K + "{ { uint3 blockIdx{}; *out = y(); } }"),
        "declares a blockIdx of its own",
    ),
    "helper named as a library function": (
        Case("int abs(char c) { return blockIdx.y; }" + K + "{ *out = abs('a') + abs(-300); }"),
        "compiler rejects",
    ),
    "parameter with a destructor": (
        Case('struct S { int* p; ~S() { *p = 1; } }; extern "C" __global__ void k(S s) {}'),
        "destructor",
    ),
    "no C linkage": (Case("__global__ void k() {}"), 'Declare it extern "C"'),
    "mangled template": (
        Case(
            "template <int> __global__ void k() {} template __global__ void k<1>();", "_Z1kILi1EEvv"
        ),
        "name_expressions",
    ),
    "does not compile": (Case(K + "{ *out = b; }"), "does not compile here .*identifier .b."),
    "counter": (
        Case("__device__ int count;" + K + "{ atomicAdd(&count, 1); }"),
        "may write the module's variable count",
    ),
    "store at a computed index": (
        Case("__device__ int seen[4], other[4];" + K + "{ (*out ? seen : other)[out[1]] = 1; }"),
        "may write the module's variable (seen|other)",
    ),
    "escaping address": (
        Case('__device__ int v; extern "C" __global__ void k(int** out) { *out = &v; }'),
        "may write the module's variable v",
    ),
    "pointer into the module": (
        Case("__device__ int v; __device__ int* p = &v;" + K + "{ *p = 1; }"),
        "depends on the address of the module's variable p",
    ),
    "static that a sibling writes": (
        Case(
            "int& slot() { static int kept; return kept; }"
            "__global__ void set(int v) { slot() = v; }" + K + "{ *out = slot(); }"
        ),
        "may write the module's variable kept",
    ),
}


@pytest.mark.parametrize(("case", "reason"), DECLINED.values(), ids=DECLINED)
def test_what_cannot_be_verified_is_declined_with_the_reason(case, reason, verify):
    if "cooperative_groups.h" in case.code and compilers.installed() == "clang":
        pytest.skip("clang has none of NVIDIA's headers")
    with pytest.raises(DeclinedError, match=reason):
        verify(case)


@pytest.mark.skipif(compilers.installed() == "clang", reason="clang compiles for a T4")
def test_cluster_behind_a_macro_is_declined(verify):
    case = Case('extern "C" __global__ PAIRS void k() {}', options=("-DPAIRS=__cluster_dims__(2)",))
    with pytest.raises(DeclinedError, match="clusters"):
        verify(case, (9, 0))


def test_read_in_a_header_is_declined(verify, tmp_path):
    (tmp_path / "index.cuh").write_text("__device__ int row() { return blockIdx.y; }")
    case = Case('#include "index.cuh"\n' + K + "{ *out = row(); }", options=(f"-I{tmp_path}",))
    with pytest.raises(DeclinedError, match=HIDDEN):
        verify(case)


def test_only_the_variables_that_hold_state_are_copied(verify):
    found = verify(FUSIBLE["tables"]).variables
    assert {(one.name, one.size, one.constant) for one in found} == {
        ("zeros", 8, True),
        ("none", 8, False),
    }


def test_cooperative_launch_is_declined(cupy):
    with pytest.raises(DeclinedError, match=r"cooperatively.*grid-stride loop"):
        gridmagic.fuse(cupy.RawKernel(K + "{}", "k", enable_cooperative_groups=True))


def test_module_from_a_file_is_declined(cupy, program, tmp_path):
    (tmp_path / "k.ptx").write_text(".version 7.0 .target sm_75 .address_size 64 .entry k() {ret;}")
    with gridmagic.check(), pytest.raises(DeclinedError, match=r"cubin or PTX.*larger block"):
        gridmagic.fuse(cupy.RawModule(path=str(tmp_path / "k.ptx")).get_function("k"))


def test_launcher_survives_pickling(cupy):
    launcher = gridmagic.fuse(cupy.RawKernel(K + "{}", "k", ("-DA",)))
    assert pickle.loads(pickle.dumps(launcher)).options == ("-DA",)


TABLE = """
__constant__ float table[2];
extern "C" __global__ void k(float* out) {
    out[blockIdx.y] = table[blockIdx.y % 2];
}
"""


def test_launcher_stands_in_for_a_modules_kernel(cupy):
    module = cupy.RawModule(code=TABLE)
    fused, out = gridmagic.fuse(module.get_function("k")), cupy.zeros(70_000, "f")
    cupy.ndarray(2, "f", module.get_global("table"))[:] = cupy.array([1, 2])
    fused((1, 70_000), (1,), (out,))
    assert out.get().tolist() == [1, 2] * 35_000
    fused.max_dynamic_shared_size_bytes = 1024
    assert (fused.name, fused.original.max_dynamic_shared_size_bytes) == ("k", 1024)


@pytest.mark.no_gpu
def test_a_bad_index_names_the_block_as_written_and_the_users_line(cupy):
    fused = gridmagic.fuse(cupy.RawKernel(TABLE, "k"))
    with pytest.raises(gridmagic.LaunchError, match=r"line 4, .*block \(0, 69999"):
        fused((1, 70_000), (1,), (cupy.zeros(69_999, "f"),))
