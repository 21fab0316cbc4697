"""Python: a function's source, what its names mean, and a cell's syntax."""
