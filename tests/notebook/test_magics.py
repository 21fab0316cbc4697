"""The magics, through a real IPython kernel."""

import os
import re
import subprocess
import sys
import tempfile

import pytest

from tests.kernels import ROOT, Kernel

DEFINITION = """
@cuda.jit
def bump(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] += 1

a = cuda.to_device(np.zeros(8))
"""


@pytest.fixture(autouse=True)
def defined(kernel):
    if not kernel.value("'bump' in globals()"):
        kernel.ok(DEFINITION)


def launches(kernel, *keys):
    return [tuple(launch[key] for key in keys) for launch in kernel.report()["launches"]]


def hooked(kernel):
    return kernel.value("'gridmagic' in type(bump[1, 1]).__call__.__module__")


def plain(lines):
    return re.sub(r"\x1b\[[\d;]*m", "", "\n".join(lines))


def test_the_last_expression_is_the_result_and_the_report_is_shown(kernel):
    reply = kernel.ok("%%gridcheck\nbump[1, 8](a)\n6 * 7")
    assert reply.result == "42"
    assert re.search(r"bump +\(1, 1, 1\) +\(8, 1, 1\) +1 +ran", reply.shown)


def test_a_semicolon_hides_the_result(kernel):
    assert kernel.ok("%%gridcheck\n6 * 7;").result is None


@pytest.mark.parametrize("cell", ["%%gridcheck", "%%gridcheck\n", "%%gridcheck\nx = 1"])
def test_a_cell_without_launches_says_so(kernel, cell):
    assert "no launches" in kernel.ok(cell).shown


def test_await(kernel):
    reply = kernel.ok("%%gridcheck\nimport asyncio\nawait asyncio.sleep(0.01)\nbump[1, 8](a)\n1")
    assert reply.result == "1"
    assert launches(kernel, "count") == [(1,)]


@pytest.mark.parametrize(
    ("cell", "count"),
    [
        ("%%gridcheck\n%timeit -n 3 -r 2 bump[1, 8](a)", 6),
        ("%%gridcheck\n%time bump[1, 8](a)", 1),
        ("%%gridcheck\n%%time\nbump[1, 8](a)", 1),
        ("%%gridcheck\n\n%%timeit -n 2 -r 2\nbump[1, 8](a)", 4),
        ("%%gridcheck\n%%capture\nbump[1, 8](a)", 1),
        ("%%time\n%%gridcheck\nbump[1, 8](a)", 1),
        ("%%gridcheck\nget_ipython().run_cell('1')\nget_ipython().run_cell('')\nbump[1, 8](a)", 1),
        ("get_ipython().run_cell_magic('gridcheck', '', 'bump[1, 8](a)')", 1),
    ],
)
def test_other_magics_nest(kernel, cell, count):
    reply = kernel.ok(cell)
    assert reply.shown.count("gridcheck:") == 1
    assert launches(kernel, "count") == [(count,)]
    assert not hooked(kernel)


@pytest.mark.parametrize(
    ("cell", "line"),
    [
        ("%%gridcheck\r\nif True:\r\n\tbump[1, 8](a)\r\n", 3),
        ("\n\n%%gridcheck\n\n# größe\nbump[1, 8](a)", 6),
        ("%%gridcheck\n    x = 1\n    bump[1, 8](a)", 3),
        ("%%gridcheck\nx = 1\n%time bump[1, 8](a)", 3),
        ("%%gridcheck\nx = 1\n%timeit -n 1 -r 1 bump[1, 8](a)", 3),
        ("%%gridcheck\n%%time\nx = 1\nbump[1, 8](a)", 4),
        ("%%gridcheck\n%%timeit -n 1 -r 1\nx = 1\nbump[1, 8](a)", 4),
        ("  %%gridcheck  \n  bump[1, 8](a)", 2),
        ("%%gridcheck\t--strict  # it's new\nbump[1, 8](a)", 2),
        ("%%gridcheck\N{NO-BREAK SPACE}--strict\nbump[1, 8](a)", 2),
    ],
)
def test_cells_as_people_type_them_keep_their_line_numbers(kernel, cell, line):
    kernel.ok(cell)
    (site,) = launches(kernel, "site")[0]
    assert site["line"] == line
    assert site["cell"] is not None


def test_a_refusal_is_one_traceback_that_ends_at_the_users_line(kernel):
    reply = kernel.run("%%gridcheck\nreached = 1\nbump[1, 2048](a)\nreached = 2")
    assert reply.status == "error"
    (error,) = reply.errors
    traceback = plain(error["traceback"])
    assert error["ename"] == "LaunchError"
    assert re.findall(r"-> +(\d+) (.*)", traceback) == [("3", "bump[1, 2048](a)")]
    assert "1 # %%gridcheck" in traceback
    assert re.search(r"bump was stopped at line 3 of cell \[\d+\] \[block-limit\]", traceback)
    assert ["allows 1,024" in text for text in (traceback, reply.shown, error["evalue"])] == [
        0,
        1,
        1,
    ]
    assert kernel.value("reached") == 1
    assert not hooked(kernel)


def test_the_cells_own_error_is_reported_as_ever(kernel):
    reply = kernel.run("%%gridcheck\nbump[1, 8](a)\n1 / 0")
    assert [error["ename"] for error in reply.errors] == ["ZeroDivisionError"]
    assert "bump" in reply.shown


def test_a_syntax_error_names_its_line(kernel):
    (error,) = kernel.run("%%gridcheck\nx = 1\nx = = 2").errors
    assert "line 3" in error["evalue"]
    assert not hooked(kernel)


@pytest.mark.parametrize("wait", ["time.sleep(60)", "while True: await asyncio.sleep(0.1)"])
def test_an_interrupt_takes_the_hooks_off_and_still_reports(kernel, wait):
    cell = (
        "%%gridcheck\nimport asyncio, threading, time\nbump[1, 8](a)\n"
        f"threading.Timer(0.2, print, ['waiting'], dict(flush=True)).start()\n{wait}"
    )
    reply = kernel.run(cell, on_stdout=lambda _: kernel.manager.interrupt_kernel())
    assert reply.status != "ok"
    assert "bump" in reply.shown
    assert not hooked(kernel)


def test_a_silent_execution_does_not_leave_the_hooks_on(kernel):
    kernel.ok("%%gridcheck\nbump[1, 8](a)", silent=True)
    assert not hooked(kernel)


def test_a_rounded_down_grid_is_read_from_the_cell(kernel):
    reply = kernel.run("%%gridcheck\nblocks = a.size // 256\nbump[blocks, 256](a)")
    assert "(a.size + 256 - 1) // 256" in reply.errors[0]["evalue"]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--fast", "--fast"),
        ("--empty maybe", "skip, error"),
        ("--device T5", "T4"),
        ("--ignore all", "empty-grid"),
        ("--device", "expected one argument"),
        ("--device 'T4", "quotation"),
    ],
)
def test_a_bad_option_runs_nothing_and_lists_the_valid_ones(kernel, options, named):
    reply = kernel.run(f"%%gridcheck {options}\nprint('ran')")
    assert (reply.status, reply.stdout) == ("error", "")
    assert reply.stderr.startswith("UsageError")
    assert named in reply.stderr
    assert "[--dry-run]" in reply.stderr


def test_every_option_reaches_the_check(kernel):
    kernel.ok("model = 'A100'")
    kernel.ok(
        "%%gridcheck --empty error --fuse --trace --dry-run --strict --device {model} "
        "--ignore race --ignore uncovered --bounds all --keep-going --no-fixes\nbump[1, 8](a)"
    )
    assert kernel.report()["options"] == {
        "empty": "error",
        "fuse": True,
        "trace": True,
        "dry_run": True,
        "strict": True,
        "device": "A100",
        "ignore": ["race", "uncovered"],
        "bounds": "all",
        "keep_going": True,
        "fixes": False,
    }


@pytest.mark.parametrize(("launch", "shown"), [("bump[1, 8](a)", False), ("bump[0, 8](a)", True)])
def test_quiet_shows_only_trouble(kernel, launch, shown):
    assert bool(kernel.ok(f"%%gridcheck --quiet\n{launch}").shown) == shown
    assert len(kernel.report()["launches"]) == 1


def test_on_checks_every_cell_until_off(kernel):
    assert "checked" in kernel.ok("%gridcheck on --dry-run\nbump[1, 8](a)").shown
    assert "checked" in kernel.ok("bump[1, 8](a)").shown
    assert kernel.ok("x = 1").shown == ""
    assert launches(kernel, "outcome") == [("checked",)]
    kernel.ok("%%gridcheck\nbump[1, 8](a)")
    assert launches(kernel, "outcome") == [("ran",)]
    kernel.ok("%gridcheck off")
    assert kernel.ok("bump[1, 8](a)").shown == ""


def test_the_line_magic_needs_on_or_off(kernel):
    assert "%gridcheck on [options]" in kernel.run("%gridcheck").stderr


def test_the_help_names_every_option(kernel):
    usage = kernel.run("%%gridcheck --nonsense\n1").stderr.partition("Valid options")[2]
    text = kernel.value("get_ipython().find_cell_magic('gridcheck').__doc__")
    options = re.findall(r"--[a-z-]+", usage)
    assert len(options) == 11
    assert [option for option in options if f"\n{option}" not in re.sub(r"\n +", "\n", text)] == []
    assert kernel.ok("%%gridcheck?").shown == ""


def test_gridfix_before_any_offer():
    with Kernel() as fresh:
        assert "No fix has been offered" in fresh.run("%load_ext gridmagic\n%gridfix").stderr


def test_unloading_and_reloading():
    with Kernel() as fresh:
        fresh.ok("import numpy as np\nfrom numba import cuda\noriginal = cuda.to_device")
        fresh.ok("%load_ext gridmagic\n%gridcheck on")
        fresh.ok("%unload_ext gridmagic")
        assert fresh.value("cuda.to_device is original")
        assert "not found" in fresh.run("%%gridcheck\n1").stderr
        fresh.ok("%load_ext gridmagic")
        fresh.ok("%reload_ext gridmagic")
        fresh.ok(DEFINITION)
        assert fresh.ok("%%gridcheck\nbump[1, 8](a)").shown.count("gridcheck:") == 1


@pytest.mark.no_gpu
def test_without_a_gpu_loading_says_so_and_unchanged_code_runs():
    with Kernel() as fresh:
        fresh.ok("import numpy as np\nfrom numba import cuda")
        line, cupy = fresh.ok("%load_ext gridmagic").stdout.splitlines()
        assert "`cupy` is a stand-in" in cupy
        assert re.fullmatch(r"gridmagic: CUDA kernels will run on the CPU, because .+", line)
        fresh.ok(DEFINITION.replace("@cuda.jit", "@cuda.jit('void(float64[:])')"))
        fresh.ok("stream = cuda.stream()\nbump[2, 4, stream](a)\ncuda.synchronize()")
        assert fresh.value("a.copy_to_host().tolist()") == [1] * 8
        assert "ran on the CPU" in fresh.ok("%%gridcheck\nbump[1, 8](a)").shown


def test_a_report_that_cannot_be_drawn_is_still_told():
    with Kernel() as fresh:
        fresh.ok("%load_ext gridmagic\nimport numpy as np\nfrom numba import cuda" + DEFINITION)
        fresh.ok("from gridmagic.views import static\nstatic.render = None")
        reply = fresh.ok("%%gridcheck\nbump[0, 8](a)")
    assert "skipped" in reply.stdout
    assert "failed to draw" in reply.stdout


def test_terminal_ipython_prints_the_table():
    cells = ["%load_ext gridmagic\nimport numpy as np\nfrom numba import cuda", DEFINITION]
    cells.append("%%gridcheck\nbump[1, 8](a)\nbump[a.size // 256, 256](a)")
    program = (
        "from IPython.terminal.interactiveshell import TerminalInteractiveShell as Shell\n"
        "shell = Shell.instance(simple_prompt=True)\n"
        f"for cell in {cells!r}: shell.run_cell(cell, store_history=True)"
    )
    with tempfile.TemporaryDirectory() as profile:
        environment = os.environ | {"IPYTHONDIR": profile}
        command = [sys.executable, "-c", program]
        printed = subprocess.check_output(command, cwd=ROOT, env=environment, text=True)
    assert re.search(r"bump +\(1, 1, 1\) +\(8, 1, 1\) +1 +ran", printed)
    assert "error [empty-grid]" in printed
