"""Launch CUDA C++ or PTX on the engine, with NumPy arrays and no library in between."""

from functools import cache

import numpy as np
import pytest

from gridmagic.engine import launcher, memory, ptx
from gridmagic.engine.arguments import Array
from gridmagic.languages.cuda import compilers
from gridmagic.languages.cuda.compilers import nvrtc
from gridmagic.model.observation import Observation, StoppedError, current

needs_compiler = pytest.mark.skipif(not compilers.installed(), reason="needs the cpp extra")
needs_nvrtc = pytest.mark.skipif(compilers.installed() != "nvrtc", reason="needs NVIDIA's headers")


@cache
def loaded(code, *options, capability=(7, 5)):
    if "#include" in code:
        options += tuple(f"-I{nvrtc.header_folder(package)}" for package in ("cudart", "cccl"))
    compiled = compilers.compile_cuda(code, ("-lineinfo", "-ftz=true", *options), (), capability)
    return ptx.LoadedModule(compiled.text, {compilers.FILE: code})


class OnDevice(np.ndarray):
    """An array in memory that the engine counts as live."""

    def __array_finalize__(self, source):
        self.allocation = getattr(source, "allocation", None)


def on_device(values, *, written=True):
    allocation = memory.Allocation.new(values.nbytes)
    array = allocation.owner.view(values.dtype).reshape(values.shape).view(OnDevice)
    array[...], array.allocation = values, allocation
    if written:
        allocation.written()
    return array


def job(module, grid, block, shared_mem=0, **args):
    """Make a job of the kernel ``k``. A Python int is an ``int``, and a float a ``float``."""
    module = loaded(module) if isinstance(module, str) else module
    grid, block = ((*np.ravel(sizes).tolist(), 1, 1)[:3] for sizes in (grid, block))
    leaves = [_leaf(name, value) for name, value in args.items()]
    named = {"names": list(args), "owners": list(args.values())}
    return module.kernel("k").job("k", leaves, grid, block, shared_mem, "test", **named)


def observed(job, **options):
    """Launch a job as a checked cell does, and return what was seen."""
    seen = Observation(job.grid, **options)
    token = current.set(seen)
    try:
        launcher.launch(job)
    except StoppedError:
        assert seen.findings
    finally:
        current.reset(token)
    return seen


def run(*launch, **args):
    """Launch a correct kernel, which must give no finding."""
    seen = observed(job(*launch, **args))
    said = [*(finding.message for finding in seen.findings), *seen.remarks]
    assert not said, said
    return seen


def finding(*launch, **args):
    """Launch a kernel that has one mistake, and return its finding."""
    (found,) = observed(job(*launch, **args)).findings
    return found


def _leaf(name, value):
    if not isinstance(value, np.ndarray):
        return np.array(value, {int: "i4", float: "f4"}.get(type(value))).tobytes()
    where = value.ctypes.data, value.shape, value.strides, value.dtype
    return Array(name, *where, allocation=getattr(value, "allocation", None))
