"""Globals and device functions that change after a Numba kernel is compiled or fused."""

import os
import subprocess
import sys
from types import ModuleType

import numpy as np
import pytest
from numba import cuda, int64, njit

import gridmagic
from gridmagic.fusion import DeclinedError
from gridmagic.libraries.numba import cpu
from tests.libraries.numba.kernels import innermost, result

PRELUDE = """
import math
import numpy as np
from numba import cuda, njit
"""
CHANGES = {
    "number": ("V = 2", "V", "V = 3", "V"),
    "equal number of another type": ("V = 1", "V", "V = True", "V"),
    "dtype": ("V = np.int32", "V(2.5) * 2", "V = np.float64", "V"),
    "function": ("V = math.floor", "V(2.5)", "V = math.ceil", "V"),
    "np.bool_": ("V = np.True_", "1 + V", "V = np.False_", "V"),
    "None": ("V = None", "1 if V is None else 2", "V = 5", "V"),
    "built-in": ("", "abs(-2.5)", "abs = math.floor", "abs"),
    "tuple": ("V = (1, 2)", "V[1]", "V = (1, 3)", "V"),
    "array": ("V = np.arange(3)", "V[1]", "V[1] = 7", "V"),
    "array in a tuple": ("V = (np.arange(3),)", "V[0][1]", "V[0][1] = 7", "V"),
    "module's attribute": ("settings.S = 2", "settings.S", "settings.S = 3", "settings.S"),
    "device function": (
        "@cuda.jit(device=True)\ndef f():\n    return 1",
        "f()",
        "@cuda.jit(device=True)\ndef f():\n    return 2",
        "f",
    ),
    "in a device function": (
        "V = 2\n@cuda.jit(device=True)\ndef f():\n    return V + 0 * cuda.blockIdx.y",
        "f()",
        "V = 3",
        "V",
    ),
    "in an inlined function": (
        "V = 2\n@cuda.jit(device=True, inline='always')\n"
        "def f():\n    return V + 0 * cuda.blockIdx.y",
        "f()",
        "V = 3",
        "V",
    ),
}
each_change = pytest.mark.parametrize("case", CHANGES.values(), ids=CHANGES)


@pytest.fixture
def define(run_file):
    """Define a kernel and its globals; return it with a function that runs more code there."""

    def run(setup, expression):
        body = f"@cuda.jit\ndef kernel(out):\n    out[cuda.blockIdx.y] = {expression}\n"
        kernel = run_file(f"{PRELUDE}{setup}\n{body}", settings=ModuleType("settings"))["kernel"]
        return kernel, lambda code: exec(code, kernel.py_func.__globals__)

    return run


def column(kernel, dtype=np.int64):
    out = cuda.to_device(np.zeros(2, dtype))
    kernel[(1, 2), 1](out)
    return out.copy_to_host().tolist()


def warnings_of(kernel, dtype=np.int64):
    with gridmagic.check() as report:
        column(kernel, dtype)
    assert not any("Not checked" in remark for remark in report.launches[0].remarks)
    return [one.message for one in report.launches[0].findings if one.code == "stale-global"]


@each_change
def test_a_change_is_named_and_no_copy_is_made(case, define):
    setup, expression, change, name = case
    kernel, run = define(setup, expression)
    before = column(kernel)
    assert warnings_of(kernel) == []
    early = gridmagic.fuse(kernel)
    run(change)
    (message,) = warnings_of(kernel)
    assert message.startswith(f"{name} has changed since")
    assert column(kernel) == before
    for use in (lambda: column(early), lambda: gridmagic.fuse(kernel)):
        with pytest.raises(DeclinedError, match=f"^{name} has changed since"):
            use()


@pytest.mark.gpu
@each_change
def test_a_change_before_the_first_check_is_found_too(case, define):
    setup, expression, change, name = case
    kernel, run = define(setup, expression)
    column(kernel)
    run(change)
    (message,) = warnings_of(kernel)
    assert message.startswith(f"{name} has changed since")


@pytest.mark.usefixtures("nvvm")
@each_change
def test_a_change_is_found_in_code_that_was_compiled_for_a_gpu(case, define, monkeypatch):
    setup, expression, change, name = case
    monkeypatch.setattr(cpu, "is_on", lambda: False)

    def compiled_caller(change):
        callee, run = define(setup, expression)

        def caller(out):
            callee(out)

        cuda.compile_ptx(caller, (int64[:],), cc=(7, 5))
        run(change)
        return cuda.jit(caller)

    assert gridmagic.fuse(compiled_caller("")).__name__ == "caller"
    with pytest.raises(DeclinedError, match=f"^{name} has changed since"):
        gridmagic.fuse(compiled_caller(change))


def test_the_message_gives_the_old_value_and_the_way_out(define):
    kernel, run = define("SCALE = 2", "SCALE")
    column(kernel)
    run("SCALE = 3")
    (message,) = warnings_of(kernel)
    assert "uses the old value, 2." in message
    assert message.endswith("Pass the value as an argument, or define kernel again.")


def test_an_attribute_of_a_module_under_a_local_name():
    settings = ModuleType("settings")
    settings.SCALE = 2

    @cuda.jit
    def kernel(out):
        own = settings
        out[cuda.blockIdx.y] = own.SCALE

    column(kernel)
    settings.SCALE = 3
    assert warnings_of(kernel)[0].startswith("settings.SCALE has changed")


def test_a_global_of_an_njit_function():
    factor = 2
    helper = njit(lambda: factor)

    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = helper()

    column(kernel)
    factor = 3
    assert warnings_of(kernel)[0].startswith("factor has changed")


def test_a_change_below_a_function_with_several_signatures_is_found(define):
    setup = "V = 2\ng = cuda.jit(lambda: V)\nf = cuda.jit(lambda x: x + g())"
    kernel, run = define(setup, "f(1) + f(1.0)")
    column(kernel)
    run("V = 3")
    assert "uses the old value, 2." in warnings_of(kernel)[0]


def test_running_the_same_definitions_again_changes_nothing(define):
    setup = "V = 1000\nT = np.arange(3.0)\n@cuda.jit(device=True)\ndef f():\n    return V + T[1]"
    kernel, run = define(setup, "f()")
    column(kernel)
    run(f"\n\n{setup}")
    assert warnings_of(kernel) == []


def test_a_new_signature_gets_the_new_value_and_no_warning(define):
    kernel, run = define("V = 2", "V")
    fused = gridmagic.fuse(kernel)
    column(kernel)
    run("V = 3")
    assert column(fused, np.float32) == [3, 3]
    assert warnings_of(kernel, np.float32) == []


@pytest.mark.parametrize("change", ["V = 3", "T[0] = 1"])
def test_a_change_between_the_repeats_of_a_launch_is_found(define, change):
    kernel, run = define("V = 2\nT = np.zeros(2)", "V + T[0]")
    with gridmagic.check() as report:
        for step in range(30):
            run(change * (step == 20))
            column(kernel)
    assert [(one.count, len(one.findings)) for one in report.launches] == [(20, 0), (10, 1)]


def test_a_fused_kernel_keeps_its_globals_as_any_kernel_does(define):
    kernel, run = define("V = 2", "V")
    fused = gridmagic.fuse(kernel)
    assert column(fused) == [2, 2]
    run("V = 3")
    assert column(fused) == [2, 2]
    assert warnings_of(fused)[0].startswith("V has changed")


def test_a_redefined_device_function_is_followed_until_the_first_launch():
    source = cuda.jit(lambda: 1, device=True)

    @gridmagic.fuse
    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = source()

    source = innermost
    assert (result(kernel)[:5] == np.arange(5)).all()


def test_the_copy_follows_a_global_that_the_original_has_not_frozen(define):
    kernel, run = define("V = 2", "V")
    assert column(gridmagic.fuse(kernel)) == [2, 2]
    run("V = 3")
    assert column(gridmagic.fuse(kernel)) == column(kernel) == [3, 3]
    run("V = 4")
    assert column(gridmagic.fuse(kernel)) == column(kernel) == [3, 3]


@pytest.mark.gpu
@pytest.mark.parametrize("recompiled", ["original", "fused"])
def test_the_copy_follows_a_recompilation(define, recompiled):
    kernel, run = define("V = 2", "V")
    fused = gridmagic.fuse(kernel)
    assert column(kernel) == column(fused) == [2, 2]
    run("V = 3")
    (fused if recompiled == "fused" else kernel).recompile()
    assert column(fused if recompiled == "fused" else gridmagic.fuse(kernel)) == [3, 3]
    assert column(kernel) == [3, 3]


CACHED = """
import os
import numpy as np
from numba import cuda
import gridmagic

V = int(os.environ["V"])

@cuda.jit(cache=True)
def kernel(out):
    out[cuda.blockIdx.y] = V

out = np.zeros(2)
try:
    gridmagic.fuse(kernel)[(1, 2), 1](out)
    print("fused", int(out[0]))
except gridmagic.fusion.DeclinedError as reason:
    print(str(reason)[:13])
with gridmagic.check() as report:
    kernel[(1, 2), 1](out)
print(int(out[0]), *(one.code for one in report.launches[0].findings))
"""


@pytest.mark.gpu
def test_a_kernel_from_the_disk_cache(tmp_path):
    (script := tmp_path / "cached.py").write_text(CACHED)

    def printed(value):
        environment = os.environ | {"V": value, "PYTHONPATH": os.pathsep.join(sys.path)}
        return subprocess.check_output([sys.executable, script], env=environment, text=True)

    assert printed("2") == printed("2") == "fused 2\n2\n"
    assert printed("3") == "V has changed\n2 stale-global\n"


HELPER = "V = 2\n@cuda.jit(device=True)\ndef f(x):\n    return V + 0 * x"


@pytest.mark.parametrize(("argument", "value"), [("1.5", 3), ("np.int64(1)", 2)])
def test_a_new_kernel_is_warned_only_if_it_gets_its_helpers_old_code(argument, value, define):
    kernel, run = define(HELPER, "f(np.int64(1))")
    column(kernel)
    run(f"V = 3\n@cuda.jit\ndef new(out):\n    out[cuda.blockIdx.y] = f({argument})")
    new = kernel.py_func.__globals__["new"]
    assert (len(warnings_of(new)), column(new)) == (value == 2, [value] * 2)


@pytest.mark.no_gpu
@pytest.mark.parametrize(
    "setup",
    [
        HELPER,
        f"{HELPER}\n@cuda.jit\ndef other():\n    f(1.5)\nother[1, 1]()",
        "from numba.extending import overload\nV = 2\ndef f(x): pass\n"
        "overload(f)(lambda x: lambda x: V)",
    ],
)
def test_a_dry_run_freezes_nothing(setup, define):
    kernel, run = define(setup, "f(1)")
    with gridmagic.check(dry_run=True):
        column(kernel)
    run("V = 3")
    assert column(kernel) == [3, 3]


def test_a_helper_compiles_once_its_missing_global_is_defined(define):
    kernel, run = define(HELPER.removeprefix("V = 2"), "f(1)")
    with pytest.raises(Exception, match="'V'"):
        column(kernel)
    run("V = 3")
    assert column(kernel) == [3, 3]
