# mypy: ignore-errors
"""The launcher and the index recovery for Numba.

An index that is known not to be negative needs no code to wrap it around, which makes up for the
recovery. ``unfuse`` says so in a loop, which NVVM unrolls only after it has used the kernel's own
guards. Told any earlier, it turns ``y > 0`` into ``y != 0``, and wraps a stencil's ``y - 1``.
"""

import collections
import ctypes
import functools
import sys

import numba
import numpy
from numba import cuda

from gridmagic.libraries.fused.grid import fused_launches
from gridmagic.libraries.fused.launcher import FusedLauncher

_GO_BETWEENS = ("numba.cuda.dispatcher", "gridmagic.libraries.numba.hook")


def fused_kernel(kernel, original):
    """Make kernel[grid, block](...) fuse its grid and pass `fused` by itself."""
    base = kernel.__class__  # That of Numba's simulator has no configure.
    configure = getattr(base, "configure", lambda self, *config: base.__getitem__(self, config))

    class FusedKernel(base, FusedLauncher):
        def __init__(self, *args):  # Unpickling calls this.
            base.__init__(self, *args)
            self.fused_launches = functools.lru_cache(fused_launches)

        def __getitem__(self, config):
            grid, block, stream, sharedmem = (*config, 0, 0)[:4]

            def launch(*args):
                if enter := FusedLauncher.entrance:
                    frame = sys._getframe(1)
                    while frame.f_globals.get("__name__") in _GO_BETWEENS:
                        frame = frame.f_back
                    enter(frame, (self, grid, block, sharedmem, stream), args)
                else:
                    self.launch_fused(grid, block, args, sharedmem, stream)

            return launch

        def configure(self, griddim, blockdim, stream=0, sharedmem=0):
            return self[griddim, blockdim, stream, sharedmem]

        def launch_fused(self, grid, block, args, sharedmem, stream):
            for blocks, fused in self.fused_launches(grid):
                configure(self, blocks, block, stream, sharedmem)(*args, fused)

        def as_kernel(self):
            from gridmagic.libraries.numba.fusion.kernel import FusedNumbaKernel

            return FusedNumbaKernel(self)

        def specialize(self, *args):  # forall calls this.
            special = super().specialize(*args, self.fused_launches(1)[0][1])
            return (
                special if isinstance(special, FusedLauncher) else fused_kernel(special, original)
            )

        def add_overload(self, compiled, kinds):
            super().add_overload(pass_fused_quickly(compiled), kinds)

    for compiled in kernel.overloads.values():  # Those of its explicit signatures.
        pass_fused_quickly(compiled)
    kernel.__class__, kernel.fused_launches = FusedKernel, functools.lru_cache(fused_launches)
    kernel.original = original
    return kernel


def pass_fused_quickly(compiled):
    """Only for speed: stop Numba working out how to pass each number of `fused` at every launch."""
    if hasattr(compiled, "_prepare_args"):
        convert, (*others, last) = compiled._prepare_args, compiled.argument_types
        takes_numpy = hasattr(sys.modules[compiled.__module__], "LaunchConfig")

        def prepare(kind, value, stream, after, out):
            if kind is last:
                out += value if takes_numpy else [ctypes.c_int32(n) for n in value]
            else:
                convert(kind, value, stream, after, out)

        compiled._prepare_args = convert if last in others else prepare
    return compiled


def fused_signature(signature, device=False):
    """Add the type of `fused` to a signature. A device function can also do without it."""
    if isinstance(signature, list):
        extended = [fused_signature(each, device) for each in signature]
        return [one for each in extended for one in each] if device else extended
    arguments, result = numba.core.sigutils.normalize_signature(signature)
    kinds = numba.types.UniTuple(numba.int32, 9), numba.types.Omitted(None), numba.none
    extended = [result(*arguments, kind) if result else (*arguments, kind) for kind in kinds]
    return extended if device else extended[0]


XYZ = collections.namedtuple("XYZ", "x y z")
Unfused = collections.namedtuple("Unfused", "blockIdx gridDim grid gridsize")


@cuda.jit(device=True)
def unfuse(fused):
    """Return what cuda.blockIdx, gridDim, grid(3) and gridsize(3) would be without fusing."""
    block, count, thread, size = cuda.blockIdx, cuda.gridDim, cuda.threadIdx, cuda.blockDim
    i32, u32, i64 = type(block.x), numpy.uint32, numpy.int64
    if fused is None:  # The caller is a kernel that is not fused.
        at, of = XYZ(block.x, block.y, block.z), XYZ(count.x, count.y, count.z)
    else:
        nz, z0, y0, minus_ny, minus_nx, sp, mp, sx, mx = fused
        rows = u32(i64(u32(block.x)) * u32(mx) >> sx)  # A fast block.x // nx
        planes = u32(i64(u32(block.x)) * u32(mp) >> sp)  # and block.x // (nx * ny).
        x, y = block.x + rows * minus_nx, u32(rows + planes * minus_ny)
        at = XYZ(i32(x), i32(y + y0), i32((planes + z0) & 0x7FFFFFFF))
        of = XYZ(i32(-minus_nx), i32(-minus_ny), i32(nz))
    grid = 0, 0, 0  # The mask and the casts tell the compiler that no index is negative.
    for b, n, t in (at.x, size.x, thread.x), (at.y, size.y, thread.y), (at.z, size.z, thread.z):
        grid = grid[1], grid[2], int(i64(u32(b)) * u32(n) + u32(t))
    return Unfused(at, of, grid, (of.x * size.x, of.y * size.y, of.z * size.z))
