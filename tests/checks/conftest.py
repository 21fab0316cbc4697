import pytest

from tests.checks.dry import skip_compilation


@pytest.fixture(autouse=True)
def _uncompiled(request, monkeypatch):
    if request.path.name != "test_compilation.py":
        skip_compilation(monkeypatch)
