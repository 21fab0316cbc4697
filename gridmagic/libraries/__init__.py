"""One folder for each way to launch kernels. To add one, write its folder and list it here."""

from gridmagic.libraries.cupy import Cupy
from gridmagic.libraries.numba import Numba
from gridmagic.model.library import Library

LIBRARIES: list[Library] = [Numba(), Cupy()]
