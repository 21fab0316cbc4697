"""Cells as courses write them, each with several places for a mistake, planted one at a time."""

NUMBA = [
    """
@cuda.jit
def saxpy(alpha, x, y, out):
    tx = cuda.threadIdx.x
    bx = cuda.blockIdx.x
    bw = cuda.blockDim.x
    pos = tx + bx * bw
    «if pos < out.shape[0]:
        ¦»out[pos] = alpha * x[pos] + y[pos]

x = cuda.to_device(np.arange(N, dtype=np.float32))
y = cuda.to_device(np.ones(N, np.float32))
d_out = cuda.to_device(np.zeros(N, np.float32))
threadsperblock = «THREADS¦4096»
blockspergrid = «(x.size + (threadsperblock - 1)) // threadsperblock¦x.size // threadsperblock»
saxpy[blockspergrid, threadsperblock](2.0, x, y, d_out)
out = d_out.copy_to_host()
""",
    """
@cuda.jit
def matmul(A, B, C):
    row, col = cuda.grid(2)
    «if row >= C.shape[0] or col >= C.shape[1]:
        return
    ¦»tmp = 0.0
    for k in range(A.shape[1]):
        tmp += A[row, k] * B[k, col]
    C[row, col] = tmp

A, B = np.ones((ROWS, 5)), np.arange(5.0 * COLUMNS).reshape(5, COLUMNS)
out = np.zeros((ROWS, COLUMNS))
tpb = «(8, 8)¦(64, 64)»
gx = «int(math.ceil(out.shape[0] / tpb[0]))¦out.shape[0] / tpb[0]»
gy = «int(math.ceil(out.shape[1] / tpb[1]))¦int(out.shape[1] / tpb[1])»
matmul[«(gx, gy)¦(gy, gx)», tpb](A, B, out)
""",
    """
TPB = 8

@cuda.jit
def tiled(A, B, C):
    sA = cuda.shared.array(shape=(TPB, TPB), dtype=np.float32)
    sB = cuda.shared.array(shape=(TPB, TPB), dtype=np.float32)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    tmp = np.float32(0)
    for i in range(A.shape[1] // TPB):
        sA[ty, tx] = A[y, tx + i * TPB]
        sB[ty, tx] = B[ty + i * TPB, x]  # one tile each
        «cuda.syncthreads()
        ¦»for j in range(TPB):
            tmp += sA[ty, j] * sB[j, tx]«
        cuda.syncthreads()¦»
    C[y, x] = tmp

A = np.arange(24 * 24, dtype=np.float32).reshape(24, 24) % 7
out = np.zeros_like(A)
tiled[(3, 3), (TPB, TPB)](A, A.T.copy(), out)
""",
    """
@cuda.jit
def histogram(data, bins):
    local = cuda.shared.array(16, np.int32)
    t = cuda.threadIdx.x
    if t < 16:
        local[t] = 0
    «cuda.syncthreads()
    ¦»for i in range(cuda.grid(1), data.size, cuda.gridsize(1)):
        «cuda.atomic.add(local, data[i], 1)¦local[data[i]] += 1»
    «cuda.syncthreads()
    ¦»if t < 16:
        «cuda.atomic.add(bins, t, local[t])¦bins[t] = bins[t] + local[t]»

out = np.zeros(16, np.int32)
histogram[«2000, 64¦64, 2000»](np.arange(N) % 16, out)
""",
    """
def cdiv(a, b):
    return (a + b - 1) // b

@cuda.jit
def to_grey(rgb, grey, height, width):
    c = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    r = cuda.blockIdx.y * cuda.blockDim.y + cuda.threadIdx.y
    «if r < height and c < width: ¦»grey[r, c] = rgb[r, c, 0] + rgb[r, c, 1] + rgb[r, c, 2]

def run(rgb):
    h, w, _ = rgb.shape
    grey = np.zeros((h, w))
    block = «16, 4¦128, 16»
    to_grey[(«cdiv(w, block[0]), cdiv(h, block[1])¦cdiv(h, block[0]), cdiv(w, block[1])»), block](
        rgb, grey, h, w
    )
    return grey

out = run(np.arange(ROWS * COLUMNS * 3.0).reshape(ROWS, COLUMNS, 3))
""",
]

CUPY = [
    """
source = r'''
extern "C" __global__
void saxpy(const float* __restrict__ x, const float* y, float* z, float alpha, unsigned int size)
{
    // one element a thread, größe = size
    unsigned int tid = blockDim.x * blockIdx.x + threadIdx.x;
    «if (tid >= size) return;
    ¦»z[tid] = alpha * x[tid] + y[tid];
}
'''
saxpy = cp.RawModule(code=source).get_function("saxpy")
size = N
x = cp.arange(size, dtype=«cp.float32¦cp.float64»)
y = «cp.ones(size, cp.float32)¦cp.ones(2 * size, cp.float32)[::2]»
z = cp.zeros(size, cp.float32)
threads_per_block = «THREADS¦2048»
grid_size = («int(math.ceil(size / threads_per_block))¦int(size / threads_per_block)», 1, 1)
saxpy(grid_size, (threads_per_block, 1, 1), (x, y, z, «cp.float32(3)¦3», size))
out = z.get()
""",
    """
matmul = cp.RawKernel(r'''
extern "C" __global__ void matmul(const float* A, const float* B, float* C, int m, int n, int k) {
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  «if (row >= m || col >= n) return;
  ¦»float sum = 0;
  for (int i = 0; i < k; ++i) sum += A[row * k + i] * B[i * n + col];
  C[row * n + col] = sum;
}''', "matmul")
m, n, k = ROWS, COLUMNS, 6
A = cp.arange(m * k, dtype=cp.float32).reshape(m, k)
B = «cp.ones((k, n), cp.float32)¦cp.ones((n, k), cp.float32).T»
C = cp.zeros((m, n), cp.float32)
block = (16, 8)
bx, by = block
grid = («(n + bx - 1) // bx, (m¦(m + bx - 1) // bx, (n» + by - 1) // by)
matmul(grid, block, (A, B, C, m, n, k))
out = C.get()
""",
    """
dot = cp.RawKernel('''
extern "C" __global__ void dot(const float *a, const float *b, float *c, int n)
{
\textern __shared__ float cache[];
\tint tid = threadIdx.x + blockIdx.x * blockDim.x;
\tint t = threadIdx.x;
\tcache[t] = «tid < n ? a[tid] * b[tid] : 0¦a[tid] * b[tid]»;
\t«__syncthreads();
\t¦»int i = blockDim.x / 2;
\twhile (i != 0) {
\t\tif (t < i)
\t\t\tcache[t] += cache[t + i];
\t\t«__syncthreads();
\t\t¦»i /= 2;
\t}
\tif (t == 0)
\t\t«atomicAdd(&c[0], cache[0])¦c[0] += cache[0]»;
}
''', "dot")
a = cp.arange(N, dtype=cp.float32) % 5
c = cp.zeros(1, cp.float32)
block = (THREADS,)
dot(((N + block[0] - 1) // block[0],), block, (a, a, c, N)«, shared_mem=block[0] * 4¦»)
out = c.get()
""",
    """
scan = cp.RawKernel(r'''
extern "C" __global__ void smooth(const int* in, int* out) {
    __shared__ int tile[66];
    const int g = blockIdx.x * blockDim.x + threadIdx.x, l = threadIdx.x + 1;
    tile[l] = in[g + 1];
    if (threadIdx.x == 0) { tile[0] = in[g]; tile[65] = in[g + 65]; }
    «__syncthreads();
    ¦»out[g] = tile[l - 1] + tile[l] + tile[l + 1];
}''', "smooth")
result = cp.zeros(256, cp.int32)
scan((4,), (64,), (cp.arange(258«, dtype=cp.int32¦»), result))
out = result.get()
""",
]
