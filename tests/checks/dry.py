"""Judge one launch in a dry run: on the GPU's own figures where there is one."""

import sys
import textwrap

import numpy as np
import pytest
from numba import cuda

import gridmagic
from gridmagic.languages.cuda import compilers
from gridmagic.languages.python import source as python_source
from gridmagic.libraries.numba.kernel import NumbaKernel
from gridmagic.model.call import Call
from gridmagic.system import driver
from tests.launchers import CudaCore

INDEX = "int i = blockIdx.x * blockDim.x + threadIdx.x;"
XY = "int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;"

needs_nvrtc = pytest.mark.skipif(compilers.installed() != "nvrtc", reason="NVRTC is not installed")


def arrays():
    """The module that makes arrays for a raw kernel here."""
    return np if driver.why_no_gpu() else pytest.importorskip("cupy")


def raw(parameters, body, before="", **options):
    """A raw kernel named k."""
    cupy = pytest.importorskip("cupy", reason="CuPy is not installed")
    code = f'{before}\nextern "C" __global__ void k({parameters}) {{\n{body}\n}}'
    return cupy.RawKernel(code, "k", **options)


def jitted(body, parameters="a, n", **names):
    """A Numba kernel named k."""
    text = f"def k({parameters}):\n{textwrap.indent(body, '    ')}"
    exec(python_source.compiled(text, "kernel"), scope := {"cuda": cuda, **names})
    return cuda.jit(scope["k"])


def skip_compilation(monkeypatch):
    """Spare a test of other checks the time that a dry run takes to compile a Numba kernel."""
    monkeypatch.setattr(NumbaKernel, "_error_on_engine", lambda self, args: None)


def judged(kernel, grid, block, *args, shared_mem=0, **options):
    """The report's entry for a launch, on which no check may have failed."""
    with gridmagic.check(dry_run=True, **options) as report:
        if hasattr(kernel, "py_func"):
            kernel[grid, block, 0, shared_mem](*args)
        elif not callable(kernel):
            CudaCore(arrays()).call(kernel, grid, block, *args, shmem_size=shared_mem)
        else:
            kernel(as_tuple(grid), as_tuple(block), args, shared_mem=shared_mem)
    (launch,) = report.launches
    assert not any(remark.startswith("Not checked") for remark in launch.remarks), launch.remarks
    return launch


def call_of(kernel, grid, block, *args):
    """What the checks are given for a launch of a Numba kernel."""
    return Call(NumbaKernel(kernel), grid, block, 0, None, args, sys._getframe(1), None)


def only(launch, code, severity):
    """The message of a launch's one finding, which must be of this kind."""
    assert [(found.code, found.severity) for found in launch.findings] == [(code, severity)], (
        launch.findings
    )
    return launch.findings[0].message


def as_tuple(size):
    return size if isinstance(size, tuple) else (size,)
