"""The limits of a GPU, and a table of named ones."""

from __future__ import annotations

import re
from dataclasses import dataclass

from gridmagic.model.dimensions import Dim3

DEFAULT = "T4"
"""The device that launches are judged against where there is no GPU."""
FORALL_BLOCK = 256
"""Stands for the block that Numba's ``forall`` gets from the driver, where that cannot be asked."""


@dataclass(frozen=True, slots=True)
class Device:
    """A GPU's limits. The defaults hold from compute capability 5.0 up; sizes are in bytes."""

    name: str
    compute_capability: tuple[int, int]
    multiprocessors: int | None
    """``None`` for a device named by its architecture alone."""
    threads_per_multiprocessor: int
    blocks_per_multiprocessor: int
    shared_per_multiprocessor: int
    shared_per_block_optin: int
    shared_reserved_per_block: int
    shared_per_block: int = 48 * 1024
    registers_per_block: int = 64 * 1024
    registers_per_multiprocessor: int = 64 * 1024
    threads_per_block: int = 1024
    max_block: Dim3 = (1024, 1024, 64)
    max_grid: Dim3 = (2**31 - 1, 65_535, 65_535)
    warp_size: int = 32
    present: bool = False
    """Whether these figures were read from the GPU that runs the launches."""

    def warps_that_fit(self, registers: int) -> int:
        """Return how many warps a multiprocessor has registers for, at so many per thread."""
        # Each of its four partitions hands out registers to whole warps, 256 at a time.
        per_warp = -(-max(registers, 1) * self.warp_size // 256) * 256
        return self.registers_per_multiprocessor // 4 // per_warp * 4

    def largest_block(self, registers: int) -> int:
        """Return the most threads that a block may have, at so many registers per thread."""
        return min(self.warps_that_fit(registers) * self.warp_size, self.threads_per_block)


# Per multiprocessor: threads, blocks and KiB of shared memory. The figures are those of NVIDIA's
# cuda::arch_traits, in CCCL, and the tests compare them with that header where it has them.
_ARCHITECTURES = {
    (5, 0): (2048, 32, 64),
    (5, 2): (2048, 32, 96),
    (6, 0): (2048, 32, 64),
    (6, 1): (2048, 32, 96),
    (7, 0): (2048, 32, 96),
    (7, 5): (1024, 16, 64),
    (8, 0): (2048, 32, 164),
    (8, 6): (1536, 16, 100),
    (8, 7): (1536, 16, 164),
    (8, 8): (1536, 16, 100),
    (8, 9): (1536, 24, 100),
    (9, 0): (2048, 32, 228),
    (10, 0): (2048, 32, 228),
    (10, 3): (2048, 32, 228),
    (10, 7): (1024, 16, 228),
    (11, 0): (1536, 24, 228),
    (12, 0): (1536, 24, 100),
    (12, 1): (1536, 24, 100),
}

# Compute capability and multiprocessors. Where a name covers several boards it has the count of
# the largest, so that a grid that is refused fits none of them.
_MODELS = {
    "P100": ((6, 0), 56),
    "P4": ((6, 1), 20),
    "P40": ((6, 1), 30),
    "V100": ((7, 0), 80),
    "T4": ((7, 5), 40),
    "A100": ((8, 0), 108),
    "A30": ((8, 0), 56),
    "A10": ((8, 6), 72),
    "A10G": ((8, 6), 80),
    "A40": ((8, 6), 84),
    "RTX3060": ((8, 6), 28),
    "RTX3090": ((8, 6), 82),
    "L4": ((8, 9), 58),
    "L40": ((8, 9), 142),
    "L40S": ((8, 9), 142),
    "RTX4090": ((8, 9), 128),
    "H100": ((9, 0), 132),
    "H200": ((9, 0), 132),
    "GH200": ((9, 0), 132),
    "B200": ((10, 0), 148),
    "RTX5090": ((12, 0), 170),
}

# Other boards go by their architecture alone. The patterns fit a name without its spaces.
_SERIES = {
    r"GTX9[5-8]0": "sm_52",
    r"GTX10\d0": "sm_61",
    r"GTX16\d0|RTX20[6-8]0|TITANRTX": "sm_75",
    r"A800": "sm_80",
    r"RTX30\d0|RTXA\d{3,4}|A2|A16": "sm_86",
    r"RTX40[5-9]0|RTX\d{3,4}ADA|L20": "sm_89",
    r"H800|H20": "sm_90",
    r"B100|GB200": "sm_100",
    r"RTX50[5-9]0|RTXPRO\d{3,4}BLACKWELL": "sm_120",
    r"GB10": "sm_121",
}
_BRANDS = {"NVIDIA", "TESLA", "GEFORCE", "GRID"}
_VARIANTS = {"TI", "SUPER", "LAPTOP"}
"""The words that mark another chip than the plain model's."""
_CAPABILITY = re.compile(r"(?:SM|COMPUTE|CC)?(\d+)\.?(\d)[AF]?")


def _device(name: str, capability: tuple[int, int], multiprocessors: int | None) -> Device:
    threads, blocks, kib = _ARCHITECTURES[capability]
    shared, reserved = kib * 1024, 1024 if capability >= (8, 0) else 0
    opt_in = shared - reserved if capability >= (7, 0) else 48 * 1024
    return Device(name, capability, multiprocessors, threads, blocks, shared, opt_in, reserved)


TABLE = {name: _device(name, *model) for name, model in _MODELS.items()} | {
    f"sm_{major}{minor}": _device(f"sm_{major}{minor}", (major, minor), None)
    for major, minor in _ARCHITECTURES
}


def named(name: str) -> Device:
    """Look a device up by model or architecture, as ``nvidia-smi`` or a person would write it."""
    words = [word for word in re.findall(r"[A-Z\d.]+", str(name).upper()) if word not in _BRANDS]
    if (found := _CAPABILITY.fullmatch("".join(words))) and (
        device := TABLE.get(f"sm_{found[1]}{found[2]}")
    ):
        return device
    for count in range(len(words), 0, -1):  # What follows the model is its board: SXM4-40GB.
        model = "".join(words[:count])
        if model in _MODELS and _VARIANTS.isdisjoint(words):
            return TABLE[model]
        for pattern, architecture in _SERIES.items():
            if re.fullmatch(f"({pattern})({'|'.join(_VARIANTS)})*", model):
                return TABLE[architecture]
    raise ValueError(f"{name!r} is no known device; choose from {', '.join(TABLE)}")
