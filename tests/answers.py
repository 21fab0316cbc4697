"""For each exercise, by its call of the grader: other answers than the solution."""

CEILING = "(n + threads - 1) // threads"
STRIDE = "range(cuda.grid(1), a.size, cuda.gridsize(1))"
GRID = "blocks(columns, block[0]), blocks(rows, block[1]), blocks(frames, block[2])"
HALVE = "    if a.size > 0:\n        halve[(a.size + 255) // 256, 256](a)"
ATOMIC = "cuda.atomic.add(counts, int(values[i]), 1)"
BARRIER = "        cuda.syncthreads()  # Outside the `if`, where every thread reaches it.\n"
LOAD = "tile[t] = values[i] if i < values.size else 0"
ADD = "add(grid, (32, 8), (matrix, np.float32(offset), rows, columns))"

ANSWERS = {
    "grade_blocks(blocks_for)": (
        CEILING,
        "-(-n // threads)",
        ["n // threads", "max(1, n // threads)", "round(n / threads)", "4", "n", "None"],
    ),
    "grade_double(double)": (
        f"{STRIDE}:\n        a[i] *= 2",
        "range(a.size):\n        if i % 64 == cuda.grid(1):\n            a[i] += a[i]",
        [
            f"{STRIDE}:\n        a[i] = 2",
            "range(cuda.grid(1), a.size, cuda.blockDim.x):\n        a[i] *= 2",
            "range(cuda.grid(1), a.size):\n        a[i] *= 2",
            "range(cuda.grid(1), 1000, 64):\n        a[i] *= 2",
        ],
    ),
    "grade_grid(grid_for)": (
        GRID,
        "tuple(-(-n // b) for n, b in zip(shape[::-1], block))",
        [
            "3, 5, 5",
            "20, 20, 20",
            "columns, rows, frames",
            GRID.replace("blocks(frames, block[2])", "1"),
        ],
    ),
    "grade_block((32, 32))": ("(32, 32)", "(64, 16)", ["(32, 16)", "(16, 64)", "(128, 8)", "1024"]),
    "grade(halve_all)": (
        HALVE,
        "    halve[a.size // 64 + 1, 64](a)",
        [
            "    halve[max(1, a.size // 256), 256](a)",
            "    halve[(a.size + 255) // 256, 256](a)",
            "    halve[4, 256](a)",
            "    pass",
        ],
    ),
    "grade(relative)": (
        "x % columns\n    y = cuda.blockIdx.x // columns",
        "x // a.shape[0]\n    y = cuda.blockIdx.x % a.shape[0]",
        [
            "x // columns\n    y = cuda.blockIdx.x % columns",
            "x % columns\n    y = cuda.blockIdx.x % a.shape[0]",
            "x % 3\n    y = cuda.blockIdx.x // 3",
        ],
    ),
    "grade_counts(histogram)": (
        ATOMIC,
        "cuda.atomic.sub(counts, int(values[i]), -1)",
        [
            "counts[int(values[i])] = 1",
            "cuda.atomic.add(counts, int(values[i]), values[i])",
            "cuda.syncwarp(); counts[int(values[i])] += 1",
        ],
    ),
    "grade_sums(block_sums)": (
        BARRIER + "        step //= 2",
        "        step //= 2\n        cuda.syncthreads()",
        [
            "        step //= 2\n    cuda.syncthreads()",
            "            cuda.syncthreads()\n        step //= 2",
            "        cuda.syncthreads()\n        step //= 4",
        ],
    ),
    "grade_sums(tile_sums)": (
        LOAD,
        "tile[t] = 0\n    if i < values.size:\n        tile[t] = values[i]",
        [
            "tile[t] = values[i]",
            "tile[t] = values[min(i, values.size - 1)]",
            "if i >= values.size:\n        return\n    tile[t] = values[i]",
        ],
    ),
    "grade(add_to_rows)": (
        ADD,
        "add((1, rows), (columns,), (matrix, np.float32(offset), rows, columns))",
        [
            ADD.replace("rows, columns", "rows, rows"),
            ADD.replace("np.float32(offset)", "np.float32(0)"),
            ADD.replace("np.float32(offset)", "offset"),
            "pass",
        ],
    ),
}
"""The solution's text, a right replacement for it, and wrong ones."""
