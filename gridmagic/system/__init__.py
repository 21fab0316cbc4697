"""The process that gridmagic runs in: its CUDA driver, and patches to other code."""
