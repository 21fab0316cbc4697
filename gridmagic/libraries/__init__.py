"""One folder for each way to launch kernels. To add one, write its folder and list it here."""

from gridmagic.libraries.cuda_core import CudaCore
from gridmagic.libraries.cupy import Cupy
from gridmagic.libraries.cupyx_jit import CupyxJit
from gridmagic.libraries.mlir import Mlir
from gridmagic.libraries.numba import Numba
from gridmagic.model.library import Library

LIBRARIES: list[Library] = [Numba(), Cupy(), CudaCore(), CupyxJit(), Mlir()]

UNSEEN = {"triton": "Triton", "pycuda": "PyCUDA", "warp": "Warp"}
"""The modules of other launchers. A report says so if one of them is imported."""
