"""A library that the checks have never heard of gets their findings, in its own syntax.

All of it is in this file. A launch is written ``toy.over(grid).by(block)(*args)``.
"""

import ast
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import gridmagic
from gridmagic import checks, libraries
from gridmagic.indexing import from_cuda
from gridmagic.indexing.reader import Body
from gridmagic.languages.cuda import source as cuda_source
from gridmagic.languages.cuda.names import Names
from gridmagic.model.dialect import Dialect, KernelLanguage, LaunchSyntax, listed
from gridmagic.model.kernel import Kernel
from gridmagic.model.launch import Resources
from gridmagic.model.library import Hook, Library
from gridmagic.model.signature import Parameter
from gridmagic.system.patching import replaced


class Toy:
    """The bare library."""

    def __init__(self, body):
        self.code = f"__global__ void k(float* a, float x, int n) {{ {body} }}"
        self.launched = []

    def over(self, grid):
        self.grid = grid
        return self

    def by(self, block, scratch=0):
        self.block, self.scratch = block, scratch
        return self

    def __call__(self, *args):
        self.launched.append(self.grid)


def read_launch(call, follow):
    match follow(call.func):
        case ast.Call(ast.Attribute(ast.Call(ast.Attribute(toy, "over"), [grid]), "by"), sizes):
            return LaunchSyntax(toy, grid, *sizes)._replace(arguments=listed(call.args))
    return None


class ToyKernel(Kernel):
    library = "toy"
    passes_raw_bytes = True
    dialect = Dialect(
        name="Toy",
        launch="{kernel}.over({grid}).by({block})(...)",
        read_launch=read_launch,
        shared_mem="scratch={size}",
        opt_in="{kernel}.allow({size})",
        scalar="toy.number({value}, '{dtype}')",
        cast="toy.convert({array}, '{dtype}')",
        contiguous="toy.pack({array})",
        language=KernelLanguage(guard="unless {index} >= {length}"),
        unchecked={"dimension under 1": "sulk", "missing argument": "guess"},
    )

    def __init__(self, native):
        super().__init__(native, "k")
        source = cuda_source.parse(native.code)
        self._function = source.kernel("k")
        self._names = Names(source, self._function, "k", ())

    def parameter_names(self):
        return [parameter.name for parameter in self._function.parameters]

    def parameters(self):
        written = self._function.parameters
        return [Parameter(each.name, self._names.type_of_parameter(each)) for each in written]

    def indexing(self, block):
        statements = from_cuda.translate(self._function, self._names)
        return Body(statements.copy, self.parameter_names(), flat=True).indexing(block)

    def resources(self, call, device):
        return Resources(max_dynamic_shared=48 * 1024)


class ToyHook(Hook):
    def kernel(self, request):
        return ToyKernel(request[0])

    def runner(self, request):
        return lambda args, request: request[0].launched.append(request[1])


class ToyLibrary(Library):
    module = "numpy"  # It has no module of its own to wait for.

    def intercept(self, gate):
        enter = gate.entrance(ToyHook())

        def launch(toy, *args):
            enter(sys._getframe(1), (toy, toy.grid, toy.block, toy.scratch, None), args)

        return replaced(Toy, "__call__", launch)


INDEX = "int i = blockIdx.x * blockDim.x + threadIdx.x;"
GUARDED = f"{INDEX} if (i < n) a[i] = x;"


@pytest.fixture(autouse=True)
def _listed(monkeypatch):
    monkeypatch.setattr(libraries, "LIBRARIES", [*libraries.LIBRARIES, ToyLibrary()])


@pytest.mark.parametrize(
    ("body", "launch", "code", "spelling"),
    [
        (GUARDED, "(-1).by(256)(a, x, n)", "bad-dimension", "Toy alone would sulk."),
        (GUARDED, "(n // 2048).by(256)(a, x, n)", "empty-grid", "`(n + 2048 - 1) // 2048`"),
        (GUARDED, "(256).by(4000)(a, x, n)", "swapped-config", "toy.over((4000,)).by((256,))"),
        (GUARDED, "(4).by(256, 60_000)(a, x, n)", "shared-memory", "set toy.allow(60000)"),
        (GUARDED, "(4).by(256)(a, x)", "argument-count", "Toy alone would guess."),
        (GUARDED, "(4).by(256)(a, 2.0, n)", "argument-type", "toy.number(..., 'float32')"),
        (GUARDED, "(4).by(256)(a > 0, x, n)", "argument-type", "toy.convert((a > 0), 'float32')"),
        (GUARDED, "(4).by(256)(a[::2], x, n)", "argument-layout", "toy.pack(a[::2])"),
        (GUARDED, "(3).by(256)(a, x, n)", "uncovered", "grid=(4,)"),
        (f"{INDEX} a[i] = x;", "(4).by(256)(a, x, n)", "out-of-bounds", "`unless i >= n`"),
        (
            "extern __shared__ float s[]; s[threadIdx.x] = x;",
            "(1).by(8)(a, x, n)",
            "shared-memory",
            "pass scratch=32",
        ),
    ],
)
def test_findings_are_spelt_in_its_syntax(run_file, body, launch, code, spelling):
    names = {"toy": Toy(body), "a": np.zeros(1000, np.float32), "x": np.float32(2), "n": 1000}
    with gridmagic.check(dry_run=True, device="T4") as report:
        run_file(f"toy.over{launch}", **names)
    (entry,) = report.launches
    assert entry.library == "toy"
    assert spelling in {found.code: found.message for found in entry.findings}[code]
    assert not re.search(r"Numba|CuPy|cuda\.|cp\.", str(report))


def test_its_launches_are_run_skipped_and_refused():
    toy, args = Toy("*a = x;"), (0, np.float32(2), 0)
    with gridmagic.check() as report:
        for blocks in (2, 2, 0):
            toy.over(blocks).by(8)(*args)
        with pytest.raises(gridmagic.LaunchError, match="block-limit"):
            toy.over(1).by(2048)(*args)
    assert [(entry.outcome, entry.count) for entry in report.launches] == [
        ("ran", 2),
        ("skipped", 1),
        ("refused", 1),
    ]
    assert toy.launched == [2, 2]


@pytest.mark.parametrize(
    "path", sorted(Path(checks.__file__).parent.glob("*.py")), ids=lambda p: p.stem
)
def test_no_check_names_a_library(path):
    assert not re.findall(r"(?i)numba|cupy|\bcp\.|\.library\b", path.read_text("utf-8"))
