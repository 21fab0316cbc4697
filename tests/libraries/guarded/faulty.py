"""Kernels with one bad index each, and the finding that a GPU and CPU mode must both give.

Every kernel takes ``a`` of 100 floats and ``m`` of 6 x 10, and runs in 4 blocks of 32 threads.
"""

from numba import cuda, float32

GRID, BLOCK = 4, 32
NUMBA, CUDA = {}, {}


def expecting(element, thread, block=0):
    def register(function):
        NUMBA[function.__name__] = function, element, (thread, block)

    return register


@expecting("a[100]", 4, 3)
def write_past_the_end(a, m):
    a[cuda.grid(1)] = 1


@expecting("a[10000000000]", 1)
def read_far_away(a, m):
    m[0, 0] = a[cuda.grid(1) * 10**10]


@expecting("a[-101]", 0)
def before_the_start(a, m):
    a[cuda.grid(1) - 101] = 1


@expecting("m[0, 10]", 10)
def wrong_axis_inside_the_array(a, m):
    m[0, cuda.threadIdx.x] = 1


@expecting("m[6, :]", 6)
def row(a, m):
    m[cuda.threadIdx.x][0] = 1


@expecting("part[5]", 5)
def slice_of_an_array(a, m):
    part = a[10:15]
    part[cuda.threadIdx.x] = 1


@expecting("m.flat[60]", 28, 1)
def flat(a, m):
    m.flat[cuda.grid(1)] = 1


@expecting("tile[16]", 16)
def shared_before_a_barrier(a, m):
    tile = cuda.shared.array(16, float32)
    tile[cuda.threadIdx.x] = 1
    cuda.syncthreads()
    a[0] = tile[0]


@expecting("tile[0]", 0)
def dynamic_shared_without_bytes(a, m):
    tile = cuda.shared.array(0, float32)
    tile[cuda.threadIdx.x] = 1


@expecting("own[4]", 4)
def local(a, m):
    own = cuda.local.array(4, float32)
    own[cuda.threadIdx.x] = 1


@expecting("a[100]", 4, 3)
def atomic(a, m):
    cuda.atomic.add(a, cuda.grid(1), 1)


@expecting("m[6, 0]", 6)
def atomic_whose_result_is_used(a, m):
    a[0] = cuda.atomic.add(m, (cuda.threadIdx.x, 0), 1)


@cuda.jit(device=True)
def neighbour(values, i):
    return values[i + 1]


@expecting("values[100]", 3, 3)
def device_function(a, m):
    if cuda.grid(1) < a.size:
        m[0, 0] = neighbour(a, cuda.grid(1))


@expecting("a[100]", 0)
def search_that_never_ends(a, m):
    i = 0
    while a[i] != 7:
        i += 1
    m[0, 0] = i


def cuda_case(name, element, thread, block, body, before=""):
    source = f"""{before}
extern "C" __global__ void k(float* a, float* m) {{
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    {body}
}}"""
    CUDA[name] = source, element, (thread, block)


cuda_case("write_past_the_end", "a[100]", 4, 3, "a[i] = 1;")
cuda_case("read_far_away", "a[10000000000]", 1, 0, "m[0] = a[i * 10000000000LL];")
cuda_case("before_the_start", "a[-1]", 0, 0, "if (i < 100) a[i - 1] = 1;")
cuda_case("second_of_two", "a[100]", 2, 3, "if (i < 100) m[0] = a[i] + a[i + 2];")
cuda_case("atomic", "a[100]", 4, 3, "atomicAdd(&a[i], 1);")
cuda_case("atomic_whose_result_is_used", "m[60]", 28, 1, "a[0] = atomicAdd(&m[i], 1);")
cuda_case("vector", "a[100]", 25, 0, "((float4*)a)[i] = make_float4(1, 1, 1, 1);")
cuda_case("choice_of_two_pointers", "m[61]", 29, 1, "if (i < 100) (t % 2 ? m : a)[i] = 1;")
cuda_case(
    "shared_before_a_barrier",
    *("tile[16]", 16, 0),
    "__shared__ float tile[16]; tile[t] = t; __syncthreads(); a[0] = tile[t / 2];",
)
cuda_case(
    "dynamic_shared_without_bytes",
    *("tile[0]", 0, 0),
    "extern __shared__ float tile[]; tile[t] = t; __syncthreads(); a[0] = tile[0];",
)
cuda_case(
    "helper",
    *("m[60]", 27, 1),
    "if (i < 99) a[0] = neighbour(a, i) + neighbour(m, i);",
    "__device__ __noinline__ float neighbour(const float* v, long long i) { return v[i + 1]; }",
)
cuda_case(
    "shared_in_a_helper",
    *("tile[16]", 16, 0),
    "__shared__ float tile[16]; put(a, t); put(tile, t); __syncthreads(); m[0] = tile[0];",
    "__device__ __noinline__ void put(float* values, int i) { values[i] = i; }",
)
cuda_case("module_variable", "table[8]", 8, 0, "table[t] = 1;", "__device__ float table[8];")
cuda_case("search_that_never_ends", "a[100]", 0, 0, "int j = 0; while (a[j] != 7) j++; m[0] = j;")
