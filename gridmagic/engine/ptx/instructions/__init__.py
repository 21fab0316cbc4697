"""What each PTX instruction does. Importing these modules registers their rules."""

from gridmagic.engine.ptx.instructions import (  # noqa: F401
    bits,
    comparisons,
    control,
    conversions,
    floats,
    integers,
    memory,
    threads,
)
