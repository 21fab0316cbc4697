"""What "Fuse grid" writes, and that the edited cells take the grid."""

import pytest

from tests.kernels import Kernel

KERNEL = "@cuda.jit\ndef mark(a):\n    a[cuda.blockIdx.y] += 1\n"
REFUSED = "mark[(1, 70_000), 1](a)"
SOURCE = 'extern "C" __global__ void raw(double* a) { a[blockIdx.y] += 1; }'


def offered(kernel, *cells, launch=REFUSED, options=""):
    """Run some cells and a launch, and return the edits that are offered."""
    kernel.ok("a = np.zeros(70_000)")
    for cell in cells:
        kernel.run(cell)
    kernel.run(f"%%gridcheck{options}\n{launch}")
    return kernel.report()["launches"][-1]["rewrite"]["edits"]


def assert_takes_the_grid(kernel, edit):
    kernel.ok(edit["after"])
    kernel.ok(f"%%gridcheck\n{REFUSED}")
    assert kernel.value("[a.min(), a.max()]") == [1, 1]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (KERNEL, f"@gridmagic.fuse\n{KERNEL}"),
        (f"# Größe 🙂\n{KERNEL}", f"# Größe 🙂\n@gridmagic.fuse\n{KERNEL}"),
        (KERNEL.replace("\n", "\r\n"), f"@gridmagic.fuse\n{KERNEL}".replace("\n", "\r\n")),
        (f"%%time\n{KERNEL}", f"%%time\n@gridmagic.fuse\n{KERNEL}"),
        (
            "if True:\n\t@cuda.jit\n\tdef mark(a):\n\t\ta[cuda.blockIdx.y] += 1",
            "if True:\n\t@gridmagic.fuse\n\t@cuda.jit\n\tdef mark(a):\n\t\ta[cuda.blockIdx.y] += 1",
        ),
        (
            KERNEL.replace("jit", "jit('void(float64[:])')"),
            "@gridmagic.fuse\n" + KERNEL.replace("jit", "jit('void(float64[:])')"),
        ),
        (
            "def f(a):\n    a[cuda.blockIdx.y] += 1\né = 1; mark = cuda.jit(f)  # jit",
            "def f(a):\n    a[cuda.blockIdx.y] += 1\n"
            "é = 1; mark = gridmagic.fuse(cuda.jit(f))  # jit",
        ),
    ],
)
def test_the_definition_gains_one_line_and_keeps_its_style(kernel, before, after):
    (edit,) = offered(kernel, before)
    assert (edit["before"], edit["after"]) == (before, after)
    assert_takes_the_grid(kernel, edit)


def test_a_device_function_is_left_as_it_is(kernel):
    row = "@cuda.jit(device=True)\ndef row():\n    return cuda.blockIdx.y"
    (edit,) = offered(kernel, row, KERNEL.replace("cuda.blockIdx.y", "row()"))
    assert edit["after"] == f"@gridmagic.fuse\n{edit['before']}"
    assert_takes_the_grid(kernel, edit)


def test_a_definition_that_was_never_reached_is_not_the_one(kernel):
    unreached = f"\n\n1 / 0\n{KERNEL}"
    (edit,) = offered(kernel, KERNEL, unreached, launch=f"{REFUSED}\n{KERNEL}")
    assert edit["before"] == KERNEL


@pytest.mark.parametrize(
    ("cell", "launch"),
    [
        (f"exec({KERNEL!r})", REFUSED),
        (f"{KERNEL}kernels = [mark]", "kernels[0][(1, 70_000), 1](a)"),
        (f"{KERNEL}saved = mark[(1, 70_000), 1]", "saved(a)"),
        (f"{KERNEL}kernels = [mark]", f"for each in kernels: {REFUSED.replace('mark', 'each')}"),
    ],
)
def test_where_no_definition_leads_to_the_launch_it_adds_the_option(cell, launch):
    with Kernel() as kernel:
        kernel.ok("%load_ext gridmagic\nimport numpy as np\nfrom numba import cuda")
        (edit,) = offered(kernel, cell, launch=launch)
        assert edit["after"] == f"%%gridcheck --fuse\n{launch}"
        kernel.ok(edit["after"])
        assert kernel.value("[a.min(), a.max()]") == [1, 1]


@pytest.mark.parametrize(
    "expression",
    [f"cp.RawKernel({SOURCE!r}, 'raw')", f"cp.RawModule(code={SOURCE!r}).get_function(\n'raw')"],
)
def test_a_cupy_expression_is_wrapped(kernel, cupy, expression):
    launch = f"import cupy as cp\nraw = {expression}\nraw((1, 70_000), (1,), (a,))"
    (edit,) = offered(kernel, launch=launch, options=" --dry-run")
    assert f"raw = gridmagic.fuse({expression})\n" in edit["after"]
    kernel.ok(edit["after"])
    assert kernel.report()["launches"][0]["findings"] == []


def test_the_import_is_added_where_it_is_needed_and_gridfix_prints_the_cell():
    head = "%%gridcheck\nimport numpy as np\nfrom numba import cuda\n"
    tail = f"a = np.zeros(70_000)\n{REFUSED}"
    with Kernel() as kernel:
        kernel.ok("%load_ext gridmagic")
        kernel.run(f"{head}\n{KERNEL}{tail}")
        after = f"{head}import gridmagic\n\n@gridmagic.fuse\n{KERNEL}{tail}"
        assert f"cell [2], which defines mark ----\n{after}\n" in kernel.ok("%gridfix").stdout
        kernel.ok(after)
        assert kernel.value("[a.min(), a.max()]") == [1, 1]
