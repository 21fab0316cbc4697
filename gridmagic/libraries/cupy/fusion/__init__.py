"""Fuse a CuPy raw kernel."""
