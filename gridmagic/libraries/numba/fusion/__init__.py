"""Fuse a Numba kernel."""
