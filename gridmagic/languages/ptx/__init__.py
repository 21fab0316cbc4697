"""PTX, the assembly language that both CUDA compilers produce."""
