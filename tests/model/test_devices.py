import re
from dataclasses import replace
from pathlib import Path

import pytest

from gridmagic.model import devices
from gridmagic.system import driver

ARCHITECTURES = [name for name in devices.TABLE if name.startswith("sm_")]


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("t4", "T4"),
        ("Tesla T4", "T4"),
        ("Tesla P100-PCIE-16GB", "P100"),
        ("Tesla V100-SXM2-16GB", "V100"),
        ("NVIDIA A100-SXM4-40GB", "A100"),
        ("NVIDIA A100 80GB PCIe", "A100"),
        ("NVIDIA A10G", "A10G"),
        ("NVIDIA L4", "L4"),
        ("NVIDIA H100 80GB HBM3", "H100"),
        ("NVIDIA GH200 480GB", "GH200"),
        ("RTX 3060", "RTX3060"),
        ("NVIDIA GeForce RTX 4090", "RTX4090"),
        ("NVIDIA GeForce RTX 4090 Laptop GPU", "sm_89"),
        ("NVIDIA GeForce RTX 3060 Ti", "sm_86"),
        ("rtx4070ti", "sm_89"),
        ("GeForce GTX 1080 Ti", "sm_61"),
        ("NVIDIA RTX A6000", "sm_86"),
        ("NVIDIA RTX 4000 Ada Generation", "sm_89"),
        ("SM_89", "sm_89"),
        ("sm_61", "sm_61"),
        ("sm_90a", "sm_90"),
        ("sm120f", "sm_120"),
        ("compute_75", "sm_75"),
        ("8.6", "sm_86"),
        (10.0, "sm_100"),
    ],
)
def test_names_as_they_are_written(written, name):
    assert devices.named(written) is devices.TABLE[name]


@pytest.mark.parametrize("name", ["", "NVIDIA", "sm_99", "8", "A1000", "T400", "RTX 5000"])
def test_a_name_is_never_taken_for_a_similar_one(name):
    with pytest.raises(ValueError, match="no known device"):
        devices.named(name)


def test_no_opt_in_before_volta():
    assert devices.named("P100").shared_per_block_optin == 48 * 1024


def test_unknown_name_lists_the_known():
    with pytest.raises(ValueError, match=r"'K80' is no known device; choose from .*T4.*sm_120"):
        devices.named("K80")


@pytest.mark.parametrize(
    ("registers", "threads"),
    [(32, 1024), (64, 1024), (65, 896), (126, 512), (168, 384), (255, 256)],
)
def test_largest_block(registers, threads):
    assert devices.named("H100").largest_block(registers) == threads


@pytest.fixture(scope="module")
def traits():
    """Read one of an architecture's figures from NVIDIA's header, following what it inherits."""
    package = pytest.importorskip("nvidia", reason="NVIDIA's headers are not installed")
    paths = [path for root in package.__path__ for path in Path(root).rglob("arch_traits.h")]
    if not paths:
        pytest.skip("this version of NVIDIA's headers has no arch_traits")
    pattern = r"arch_traits<arch_id::(sm_\d+)>\(\) noexcept\s*\{(.*?)\n\}"
    bodies = dict(re.findall(pattern, paths[0].read_text(), re.DOTALL))

    def read(name, figure):
        if name not in bodies:
            pytest.skip(f"this version of NVIDIA's headers predates {name}")
        if found := re.search(
            rf"\.{figure}_per_multiprocessor\s*= (\d+)( \* 1024)?;", bodies[name]
        ):
            return int(found[1]) * (1024 if found[2] else 1)
        return read(re.search(r"arch_traits<arch_id::(\w+)>", bodies[name])[1], figure)

    return read


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_table_agrees_with_nvidias_header(traits, name):
    device = devices.named(name)
    assert device.threads_per_multiprocessor == traits(name, "max_threads")
    assert device.blocks_per_multiprocessor == traits(name, "max_blocks")
    assert device.shared_per_multiprocessor == traits(name, "max_shared_memory")


@pytest.mark.gpu
def test_table_agrees_with_this_gpu():
    here = driver.current_device()
    listed = devices.named("sm_{}{}".format(*here.compute_capability))
    assert replace(here, name=listed.name, multiprocessors=None, present=False) == listed


@pytest.mark.gpu
def test_model_has_at_least_this_gpus_multiprocessors():
    here = driver.current_device()
    models = [name for name in devices.TABLE if name in re.split(r"[ -]", here.name)]
    if not models:
        pytest.skip(f"{here.name} is not in the table")
    assert devices.named(models[0]).multiprocessors >= here.multiprocessors
