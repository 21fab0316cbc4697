"""What the launchers of CUDA C++ share: the facts of a kernel, fusing it, and running it."""
