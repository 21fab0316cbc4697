"""CUDA C++: its syntax, what its names mean, its fused form and its machine code."""
