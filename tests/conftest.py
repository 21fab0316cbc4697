"""Tests launch on the GPU where there is one, and in CPU mode where there is none."""

import runpy
import signal
import textwrap

import pytest
from hypothesis import settings

import gridmagic
from gridmagic.languages.cuda import compilers
from gridmagic.system import driver
from tests.kernels import Kernel

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

NO_GPU = driver.why_no_gpu()


def pytest_configure():
    # A shell starts a background job with interrupts ignored, and some tests wait for one.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if NO_GPU:
        gridmagic.use_cpu()


def pytest_collection_modifyitems(items):
    for item in items:
        if NO_GPU and (item.path.parent.name == "gpu" or item.get_closest_marker("gpu")):
            item.add_marker(pytest.mark.skip(reason=f"needs a GPU: {NO_GPU}"))
        if not NO_GPU and item.get_closest_marker("no_gpu"):
            item.add_marker(pytest.mark.skip(reason="describes a machine without a GPU"))


@pytest.fixture(scope="session")
def cupy():
    """CuPy, or in CPU mode its stand-in."""
    if not compilers.installed():
        pytest.skip("no CUDA C++ compiler is installed")
    return pytest.importorskip("cupy", reason="CuPy is not installed")


@pytest.fixture
def nvvm():
    from numba.cuda.cudadrv import nvvm

    if not nvvm.is_available():
        pytest.skip("NVVM is not installed")


@pytest.fixture(scope="module")
def kernel():
    """An IPython kernel with gridmagic loaded, shared by the tests of one module."""
    with Kernel() as started:
        started.ok(
            "%load_ext gridmagic\nimport gridmagic, math, numpy as np\nfrom numba import cuda"
        )
        yield started


@pytest.fixture(
    params=["Numba", "Cupy", "CudaCore", "CupyxJit", pytest.param("Mlir", marks=pytest.mark.gpu)]
)
def library(request):
    """A fresh kernel of each library in turn; see launchers.py."""
    from tests import launchers

    kind = getattr(launchers, request.param)
    return kind(request.getfixturevalue("cupy")) if issubclass(kind, launchers.Cupy) else kind()


@pytest.fixture
def guarded_library(library):
    """Each library whose indices can be checked."""
    if library.name == "numba-cuda-mlir":
        pytest.skip("it has no guarded copy")
    return library


@pytest.fixture
def run_file(tmp_path):
    """Run code from a file, as a script's is, and return its globals."""

    def run(code, folder=".", **names):
        path = tmp_path / folder / "script.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(textwrap.dedent(code), encoding="utf-8")
        return runpy.run_path(str(path), names)

    return run
