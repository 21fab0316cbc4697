"""``python -m gridmagic``, and the processes that a notebook starts."""

import os
import subprocess
import sys

import pytest

from tests.kernels import ROOT, Kernel

SCRIPT = """\
import sys
import numpy as np
from numba import cuda
from sizes import THREADS

@cuda.jit
def fill(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] = 1

if __name__ == "__main__":
    a = cuda.to_device(np.zeros(100))
    fill[2, int(sys.argv[1]) * THREADS](a)
    print(sys.argv[1:], a.copy_to_host().sum())
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sizes.py").write_text("THREADS = 32")
    (tmp_path / "größe.py").write_text(SCRIPT)
    return tmp_path


def gridmagic(folder, *arguments, options=(), script="größe.py"):
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-m", "gridmagic", *options, folder / script, *arguments]
    return subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": path}, check=False
    )


def test_a_script_sees_its_own_arguments_and_gets_a_report_and_a_page(folder):
    done = gridmagic(folder, "2", "--fuse", options=["--html", folder / "report.html"])
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("['2', '--fuse'] 100.0\ngridcheck: 1 launch")
    assert "data:image/png;base64," in (folder / "report.html").read_text("utf-8")


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_an_error_is_said_once_and_gives_status_1(folder, options):
    done = gridmagic(folder, "64", options=options)
    assert done.returncode == 1
    assert (done.stdout + done.stderr).count("block.x is 2,048") == 1
    assert "runpy" not in done.stderr


@pytest.mark.parametrize(
    ("script", "status", "said"),
    [("raise SystemExit(3)", 3, ""), ("1 / 0", 1, "ZeroDivisionError"), ("1 +", 1, "SyntaxError")],
)
def test_a_scripts_own_end_is_passed_on(folder, script, status, said):
    (folder / "other.py").write_text(script)
    done = gridmagic(folder, script="other.py")
    assert (done.returncode, said in done.stderr) == (status, True)


@pytest.mark.parametrize(
    ("options", "script", "cause"),
    [(["--device", "K80"], "größe.py", "no known device"), ([], "gone.py", "there is no file")],
)
def test_bad_usage_names_its_cause(folder, options, script, cause):
    done = gridmagic(folder, options=options, script=script)
    assert (done.returncode, cause in done.stderr) == (2, True)


@pytest.mark.no_gpu
def test_a_process_that_the_notebook_starts_is_in_cpu_mode_until_it_is_unloaded(folder):
    (folder / "sitecustomize.py").write_text("import sys\nsys.customised = True")
    (folder / "raw.py").write_text("import cupy, sys\nprint(cupy.arange(3).sum(), sys.customised)")
    path = os.pathsep.join([str(ROOT), str(folder)])
    with Kernel(cwd=folder, PYTHONPATH=path) as kernel:
        kernel.ok("%load_ext gridmagic\nimport os, sys")
        said = kernel.ok("!{sys.executable} größe.py 2").stdout
        assert "['2'] 100.0" in said
        assert said.count("run on the CPU in this process") == 1
        assert "3 True" in kernel.ok("!{sys.executable} raw.py").stdout
        assert kernel.ok("!{sys.executable} -c 'print(1)'").stdout.strip() == "1"
        kernel.ok("%unload_ext gridmagic")
        assert kernel.value("os.environ['PYTHONPATH']") == path
