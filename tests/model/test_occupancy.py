from dataclasses import replace

import pytest

from gridmagic.model import devices
from gridmagic.model.launch import Resources
from gridmagic.model.occupancy import occupancy


@pytest.mark.parametrize(
    ("device", "threads", "shared", "needs", "blocks", "limit"),
    [
        ("T4", 256, 0, None, 4, "threads"),
        ("T4", 65, 0, None, 10, "threads"),  # Three whole warps.
        ("T4", 32, 0, None, 16, "block slots"),
        ("T4", 32, 13_107, None, 4, "shared memory"),  # Five would fit, but for the rounding.
        ("A100", 32, 40 * 1024, Resources(static_shared=1), 3, "shared memory"),
        ("H100", 256, 0, Resources(registers=65), 3, "registers"),
    ],
)
def test_what_limits_it(device, threads, shared, needs, blocks, limit):
    found = occupancy(devices.named(device), threads, shared, needs)
    assert (found.blocks, found.from_driver) == (blocks, False)
    assert min(found.allowed, key=lambda pair: pair[1]) == (limit, blocks)


def test_the_driver_speaks_only_for_the_gpu_that_is_present():
    named, needs = devices.named("T4"), Resources(blocks_per_multiprocessor=1)
    assert occupancy(named, 256, 0, needs).blocks == 4
    assert occupancy(replace(named, present=True), 256, 0, needs).blocks == 1
