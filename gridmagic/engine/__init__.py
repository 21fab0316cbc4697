"""Run and trace compiled kernels on the CPU, whichever language they were written in."""
