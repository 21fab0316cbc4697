"""What a fix writes, what it leaves alone, and when there is none."""

import pytest

from gridmagic.notebook.bundle import MIME_TYPE
from tests.notebook.live import ask, run

DOUBLE = "@cuda.jit\ndef k(a):\n    i = cuda.grid(1)\n    if i < a.size:\n        a[i] *= 2\n"
UNGUARDED = "@cuda.jit\ndef k(a):\n    i = cuda.grid(1)  # é\n    a[i] *= 2\n"
INDEX = "int i = blockIdx.x * blockDim.x + threadIdx.x;"


@pytest.fixture
def fresh(kernel):
    kernel.ok("a, n = np.ones(1000), 1000\ndef ceil_div(n, d):\n    return (n + d - 1) // d")
    kernel.ok(DOUBLE, cell_id="kernel")
    return kernel


@pytest.fixture
def with_cupy(fresh, cupy):
    fresh.ok("import cupy as cp\nx = cp.ones(1000, np.float32)")
    return fresh


def fixes(kernel, body, options="--trace"):
    kernel.run(f"%%gridcheck {options}\n{body}")
    launches = kernel.report()["launches"]
    findings = [found for launch in launches for found in launch["findings"]]
    assert findings
    offered = [launches[0]["rewrite"], *(fix for found in findings for fix in found["fixes"])]
    return [fix for fix in offered if fix and "title" in fix]


def fixed(kernel, body, options="--trace"):
    (edit,) = fixes(kernel, body, options)[0]["edits"]
    return edit["after"].removeprefix(f"%%gridcheck {options}\n")


def raw(parameters, body):
    code = f'extern "C" __global__ void k({parameters}) {{\n  {body}\n}}'
    return f'k = cp.RawKernel("""\n{code}""", "k")\n'


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("k[n // 256, 256](a)", "k[(n + 255) // 256, 256](a)"),
        ("k[n >> 8, 256](a)", "k[(n + 255) // 256, 256](a)"),
        ("k[max(1, n // 256), 256](a)", "k[max(1, (n + 255) // 256), 256](a)"),
        ("k[n / 256 + 1, 256](a)", "k[n // 256 + 1, 256](a)"),
        ("k[np.ceil(a.shape[0] / 256.0), 256](a)", "k[(a.shape[0] + 255) // 256, 256](a)"),
        ("t = 64\nb = n // t  # é\nk[b, t](a)", "t = 64\nb = (n + t - 1) // t  # é\nk[b, t](a)"),
        ("é = 1; k[\r\n\tn // 256,\r\n\t256](a)", "é = 1; k[\r\n\t(n + 255) // 256,\r\n\t256](a)"),
        ("t = 2048\nk[ceil_div(n, t), t](a)", "t = 1024\nk[ceil_div(n, t), t](a)"),
        ("k[(n + 2047) // 2048, 2048](a)", "k[(n + 1023) // 1024, 1024](a)"),
        (
            "def f(m):\n    k[m // 256, 256](a)\nf(n)",
            "def f(m):\n    k[(m + 255) // 256, 256](a)\nf(n)",
        ),
    ],
)
def test_a_fix_keeps_the_users_names_and_changes_only_its_span(fresh, wrong, right):
    assert fixed(fresh, wrong) == right


def test_a_variable_that_other_code_reads_keeps_its_value(fresh):
    after = fixed(fresh, "t = 2048\nb = np.ones(t)\nk[1, t](b)")
    assert after == "t = 2048\nb = np.ones(t)\nk[(t + 1023) // 1024, 1024](b)"


def test_a_tall_grid_may_be_fused_or_given_a_larger_block(fresh):
    fresh.ok(DOUBLE.replace("i = cuda.grid(1)", "_, i = cuda.grid(2)"))
    offered = fixes(fresh, "b = np.ones(70_000)\nk[(1, b.size), (1, 1)](b)")
    assert [fix["title"] for fix in offered] == ["Fuse grid", "Use blocks of (1, 2)"]
    assert offered[1]["edits"][0]["after"].endswith("k[(1, (b.size + 1) // 2), (1, 2)](b)")


def test_a_trial_runs_no_statement_and_changes_no_array(fresh):
    fresh.ok(f"calls = []\ndef size():\n    calls.append(1)\n    return 1000\n{UNGUARDED}")
    (fix,) = fixes(fresh, "m = size()\nk[ceil_div(m, 256), 256](a)", "--keep-going")
    assert fix["trial"] == "traced again: no out-of-bounds"
    assert fresh.value("[len(calls), a.min(), a.max()]") == [1, 2, 2]


@pytest.mark.parametrize(
    ("definition", "launch"),
    [
        (UNGUARDED, "k[n // 256, 256](a)"),  # Rounding up would index past the end.
        (UNGUARDED.replace("a[i] *= 2", "a[i] = a[i + 30]"), "k[4, 256](a)"),
        (DOUBLE, "k[3, 256](a)"),
        (DOUBLE.replace("cuda.grid(1)", "cuda.threadIdx.x"), "k[1, 2048](np.ones(2048))"),
        (DOUBLE.replace("a[i] *= 2", "a[0] *= 2"), "k[4, 256](a)"),
    ],
)
def test_what_would_not_cure_or_would_change_the_result_is_not_offered(fresh, definition, launch):
    fresh.ok(definition)
    assert fixes(fresh, launch) == []


def test_a_spare_thread_loads_no_zero_into_a_minimum(fresh):
    fresh.ok(
        "@cuda.jit\ndef k(a, out):\n    tile = cuda.shared.array(256, np.float64)\n"
        "    i = cuda.grid(1)\n    tile[cuda.threadIdx.x] = a[i]\n    cuda.syncthreads()\n"
        "    if cuda.threadIdx.x == 0:\n        out[cuda.blockIdx.x] = min(tile[0], tile[255])"
    )
    assert fixes(fresh, "k[4, 256](a, np.zeros(4))") == []


def test_no_fixes_hides_them(fresh):
    assert fixes(fresh, "k[n // 256, 256](a)", "--no-fixes") == []


@pytest.mark.parametrize(
    "style", [str, lambda text: text.replace("    ", "\t").replace("\n", "\r\n")]
)
def test_a_guard_in_another_cell_takes_its_style_and_effect(fresh, style):
    fresh.ok(style(UNGUARDED), cell_id="kernel")
    reply = fresh.run("%%gridcheck\nk[4, 256](a)")
    (edit,) = ask(fresh, reply, "plan", fix=0)["edits"]
    assert edit["after"] == style(
        UNGUARDED.replace("é\n", "é\n    if i >= a.size:\n        return\n")
    )
    assert ask(fresh, reply, "bind", fix=0) is None
    fresh.ok("%%gridcheck --strict\na = np.ones(1000)\nk[4, 256](a)")
    assert fresh.value("[a.min(), a.max()]") == [2, 2]


def test_an_assignment_in_another_cell_is_edited_and_bound(fresh):
    fresh.ok("threads = 256\nblocks = n // threads", cell_id="sizes")
    fresh.ok("grid = (blocks,)")
    reply = fresh.run("%%gridcheck\nk[grid, threads](a)")
    (edit,) = ask(fresh, reply, "plan", fix=0)["edits"]
    assert edit["after"] == "threads = 256\nblocks = (n + threads - 1) // threads"
    assert ask(fresh, reply, "bind", fix=0) is None
    assert fresh.value("[blocks, grid]") == [4, [4]]


def test_an_edit_inside_a_function_says_which_cell_to_run(fresh):
    fresh.ok("def f():\n    k[n // 256, 256](a)")
    assert "which defines f" in ask(fresh, fresh.run("%%gridcheck\nf()"), "bind", fix=0)


def test_gridfix_prints_the_fix_and_its_trial(fresh):
    fresh.run("%%gridcheck --dry-run\nk[n // 256, 256](a)")
    heading, _, line = fresh.ok("%gridfix").stdout.splitlines()
    assert heading.startswith("# ---- Round up (checked again: no uncovered): the new text of cell")
    assert line == "k[(n + 255) // 256, 256](a)"


def test_an_overflowing_index_is_widened(with_cupy):
    cell = raw("float* a, long long n", f"{INDEX} if (i < n) a[i] = 1;")
    cell += "k((429_498 * 20,), (250,), (np.empty(429_498 * 5000, np.float32), 429_498 * 5000))"
    widened = cell.replace("int i = ", "long long i = (long long)")
    assert fixed(with_cupy, cell, "--dry-run") == widened


@pytest.mark.parametrize(
    ("parameters", "body", "arguments"),
    [
        ("double* a", "a[0] = 1;", "x,"),
        ("float* a", "*a = 1;", "x[::2],"),
        ("float* a, int m", "a[0] = m;", "x, 2.5"),
    ],
)
def test_no_cast_or_copy_loses_a_write_or_a_value(with_cupy, parameters, body, arguments):
    cell = f"{raw(parameters, body)}k((1,), (1,), ({arguments}))"
    assert fixes(with_cupy, cell, "--dry-run") == []


def underlined(kernel, cell):
    said = run(kernel, cell, cellId="checked")
    metadata = [content["metadata"] for kind, content in said if kind == "display_data"]
    (underline,) = next(each[MIME_TYPE] for each in metadata if MIME_TYPE in each)["underlines"]
    text, start, end = (underline[key] for key in ("cell_text", "start", "end"))
    return underline["cell_id"], f"{text[:start]}«{text[start:end]}»{text[end:]}"


@pytest.mark.parametrize(
    "marked",
    [
        "k[\n  4,\n  «2048»,\n](a)",
        "if not n:\n    k[n // 256, 256](a)\nelse:  # 🙂\n    k[«n // 256», 256](a)",
        "k[(4, «70_000»), 256](a)",
        "«%time k[4, 2048](a)»",
    ],
)
def test_an_underline_covers_the_span_at_fault(fresh, marked):
    cell = f"%%gridcheck --dry-run\n{marked}"
    assert underlined(fresh, cell.replace("«", "").replace("»", "")) == ("checked", cell)


def test_an_underline_lies_in_the_kernels_own_line(fresh):
    fresh.ok(f"\n{UNGUARDED}", cell_id="kernel")
    marked = f"\n{UNGUARDED}".replace("a[i]", "«a[i]»")
    assert underlined(fresh, "%%gridcheck\nk[4, 256](a)") == ("kernel", marked)


def test_an_underline_lies_inside_a_string_of_cpp(with_cupy):
    cell = f"%%gridcheck\n{raw('float* a', f'{INDEX} a[i] = 1;')}k((4,), (256,), (x,))"
    assert underlined(with_cupy, cell) == ("checked", cell.replace("a[i]", "«a[i]»"))
