"""A fused kernel whose registers leave no room for the block."""

import numpy as np
import pytest
from numba import cuda

import gridmagic
from gridmagic.languages.cuda import compilers

TALL = (1, 70_000)
HUNGRY = """
extern "C" __global__ void hungry(volatile float* out) {
    float kept[100];
    for (int i = 0; i < 100; i++) kept[i] = out[i];
    for (int i = 0; i < 100; i++) out[i] = kept[i] + blockIdx.y;
}
"""


def dry_run(kernel, threads):
    with gridmagic.check(fuse=True, dry_run=True) as report:
        kernel(TALL, (threads,), (np.zeros(100, "f"),))
    return report.launches[0]


@pytest.mark.skipif(compilers.installed() == "clang", reason="clang allots no registers")
def test_a_block_that_does_not_fit_is_declined(cupy):
    (remark,) = dry_run(cupy.RawKernel(HUNGRY, "hungry"), 1024).remarks
    assert "cannot be fused: fused, it uses" in remark
    assert "and not 1,024" in remark


def test_a_block_that_fits_is_fused(cupy):
    launch = dry_run(cupy.RawKernel(HUNGRY, "hungry"), 320)
    assert (launch.errors, launch.remarks) == ([], ())


def test_a_launcher_is_judged_by_its_fused_entry(cupy, monkeypatch):
    # No kernel is just over the edge when fused, and not before, under every compiler.
    monkeypatch.setattr(
        "gridmagic.libraries.cupy.fusion.launcher.FusedRawKernel.registers",
        lambda launcher, device: 72,
    )
    light = cupy.RawKernel(HUNGRY.replace("100", "2"), "hungry")
    findings = dry_run(gridmagic.fuse(light), 1024).findings
    assert any("uses 72 registers" in finding.message for finding in findings)


@pytest.mark.gpu
def test_no_edit_is_offered_for_a_numba_kernel_that_its_block_would_not_fit(kernel):
    kept = [f"v{i}" for i in range(100)]
    loads = "".join(f"    {name} = out[{i}]\n" for i, name in enumerate(kept))
    stores = "".join(
        f"    out[{i + 1}] = {name} + cuda.blockIdx.y\n" for i, name in enumerate(kept)
    )
    kernel.ok("%load_ext gridmagic\nimport numpy as np\nfrom numba import cuda")
    kernel.ok(f"@cuda.jit\ndef hungry(out):\n{loads}    cuda.syncthreads()\n{stores}")
    kernel.run(f"%%gridcheck\nhungry[{TALL}, 1024](np.zeros(101))")
    (launch,) = kernel.report()["launches"]
    assert launch["rewrite"] is None
    assert "cannot be fused: fused, it uses" in launch["remarks"][0]


@pytest.mark.gpu
def test_a_numba_kernel_is_fused_with_a_large_block():
    @cuda.jit
    def rows(out):
        if cuda.threadIdx.x == 1023:
            out[cuda.blockIdx.y] = cuda.blockIdx.y

    out = cuda.device_array(70_000)
    with gridmagic.check(fuse=True):
        rows[TALL, 1024](out)
    assert (out.copy_to_host() == np.arange(70_000)).all()
