import pytest

from gridmagic.libraries.numba.kernel import NumbaKernel


@pytest.fixture(autouse=True)
def uncompiled(request, monkeypatch):
    """Spare the tests of the other checks the time that compiling each kernel for the CPU takes."""
    if request.path.name != "test_compilation.py":
        monkeypatch.setattr(NumbaKernel, "_error_on_engine", lambda self, args: None)
