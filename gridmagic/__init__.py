"""Check, draw and fix Numba CUDA and CuPy kernel launches.

In IPython, ``%load_ext gridmagic`` and start a cell with ``%%gridcheck``. Elsewhere, use
:func:`check`. Importing this package changes nothing and imports neither library.
"""

from gridmagic.core.check import check
from gridmagic.core.cpu_mode import use_cpu
from gridmagic.core.grading import grade
from gridmagic.core.report import Report
from gridmagic.fusion import fuse
from gridmagic.model.finding import Finding
from gridmagic.model.launch import Launch, LaunchError
from gridmagic.notebook import (
    explore,
    last_report,
    load_ipython_extension,
    unload_ipython_extension,
)

__all__ = [
    "Finding",
    "Launch",
    "LaunchError",
    "Report",
    "check",
    "explore",
    "fuse",
    "grade",
    "last_report",
    "load_ipython_extension",
    "unload_ipython_extension",
    "use_cpu",
]
