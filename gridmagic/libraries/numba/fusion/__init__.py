"""Fuse a Numba kernel.

``graph`` finds the reads of the grid, ``copy`` replaces them by calls of ``unfuse``, and ``verify``
checks the result. ``launcher`` holds what stands in for the kernel; ``plain`` writes it as text.
"""
