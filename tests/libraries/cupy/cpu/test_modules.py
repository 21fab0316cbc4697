"""What `import cupy` gives as CPU mode starts and ends. Each test has a process of its own."""

import subprocess
import sys
import textwrap
from importlib.machinery import PathFinder

import pytest

from gridmagic.languages.cuda import compilers
from tests.kernels import ROOT, Kernel

needs_cupy = pytest.mark.skipif(not PathFinder.find_spec("cupy"), reason="CuPy is not installed")

SETUP = """
import sys, numpy as np, pytest, gridmagic
from gridmagic.core import cpu_mode
CODE = 'extern "C" __global__ void k(float* a) { a[threadIdx.x] = 2; }'
"""


def run(code):
    command = [sys.executable, "-c", SETUP + textwrap.dedent(code)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_stand_in_leaves_nothing_behind():
    run("""
        finders = list(sys.meta_path)
        gridmagic.use_cpu()
        assert "cupy" not in sys.modules
        import cupy as cp, cupyx.profiler
        from cupy import *
        assert cp.cuda.runtime.getDeviceCount() == int(ones(1)[0]) == 1
        assert "cupy._core" not in sys.modules
        cpu_mode.stop()
        assert [name for name in sys.modules if name.startswith("cupy")] == []
        assert [each for each in sys.meta_path if "gridmagic" in repr(each)] == []
        gridmagic.use_cpu()
        assert cp.arange(3).sum() == 3
    """)


@needs_cupy
def test_cupy_that_was_imported_first_follows_and_is_put_back_exactly():
    run("""
        import cupy as cp, cupyx.scipy.sparse
        from cupy import RawKernel, cuda

        def state():
            modules = {name: each for name, each in sys.modules.items() if name.startswith("cupy")}
            owners = [*modules.values(), RawKernel, cp.RawModule]
            return modules, [
                (each.__name__, key, id(value))
                for each in owners
                if type(each).__name__ != "_LazyModule"
                for key, value in vars(each).items()
            ]

        early, module, before = RawKernel(CODE, "k"), cp.RawModule(code=CODE), state()
        gridmagic.use_cpu()
        a = cp.zeros(3, "f4")
        early((1,), (1,), (a,))
        with gridmagic.check() as report:
            early((1,), (1,), (a[1:],))
            module.get_function("k")((1,), (1,), (a[2:],))
        assert a.tolist() == [2, 2, 2] and [each.on_cpu for each in report.launches] == [True] * 2
        assert cuda.Device().compute_capability == "75"
        cp.testing.assert_allclose(a, 2)
        cpu_mode.stop()
        after = state()
        assert after[0] == before[0]
        assert sorted(after[1]) == sorted(before[1]), set(after[1]) ^ set(before[1])
    """)


@needs_cupy
def test_the_stand_in_has_no_name_that_cupy_lacks():
    run("""
        from pkgutil import resolve_name
        from gridmagic.libraries.cupy.cpu.names import MODULES
        import cupy

        newer = set() if cupy.__version__ >= "14.2" else set(dir(np)) | set(dir(np.linalg))
        lacking = [
            f"{module}.{name}"
            for module, names in MODULES.items()
            for name in names.keys() - newer
            if not hasattr(resolve_name(module), name)
        ]
        assert lacking == [], lacking
    """)


@needs_cupy
@pytest.mark.no_gpu
def test_without_cpu_mode_cupy_is_checked_in_a_dry_run_and_refused_otherwise():
    run("""
        import cupy as cp
        a = np.zeros(4, "f4")
        with gridmagic.check(dry_run=True) as report:
            kernel = cp.RawModule(code=CODE).get_function("k")
            kernel.max_dynamic_shared_size_bytes = 60000
            kernel((1,), (4,), (a,), shared_mem=60000)
        (launch,) = report.launches
        assert (launch.outcome, launch.findings) == ("checked", ()) and launch.resources.registers
        with gridmagic.check(), pytest.raises(gridmagic.LaunchError, match="needs a GPU"):
            kernel((1,), (4,), (a,))
    """)


def test_with_no_compiler_a_launch_names_the_extra_and_a_dry_run_works():
    run("""
        from gridmagic.languages.cuda.compilers import clang, nvrtc
        nvrtc.library = clang.program = lambda: None
        gridmagic.use_cpu()
        import cupy as cp
        kernel, a = cp.RawModule(code=CODE).get_function("k"), cp.zeros(4, "f4")
        with pytest.raises(Exception, match="cpp extra"):
            kernel((1,), (4,), (a,))
        with gridmagic.check(), pytest.raises(gridmagic.LaunchError, match="cpp extra"):
            kernel((1,), (4,), (a,))
        with gridmagic.check(dry_run=True) as report:
            kernel((1,), (4,), (cp.zeros(4),))
        assert [found.code for found in report.launches[0].findings] == ["argument-type"]
    """)


@pytest.mark.no_gpu
@pytest.mark.skipif(not compilers.installed(), reason="no CUDA C++ compiler is installed")
def test_a_notebook_runs_cupy_until_the_extension_is_unloaded():
    with Kernel() as kernel:
        kernel.ok(f"%load_ext gridmagic\n{SETUP}")
        reply = kernel.ok(
            "%%gridcheck\nimport cupy as cp\na = cp.zeros(2, 'f4')\n"
            "cp.RawKernel(CODE, 'k')((1,), (2,), (a,))\nprint(a)"
        )
        assert reply.stdout == "[2. 2.]\n"
        kernel.ok("assert gridmagic.last_report().launches[0].trace\n%unload_ext gridmagic")
        if PathFinder.find_spec("cupy"):
            kernel.ok("assert cp.RawKernel.__module__ == 'cupy._core.raw'")
        else:
            kernel.ok("pytest.raises(ModuleNotFoundError, __import__, 'cupy')")
