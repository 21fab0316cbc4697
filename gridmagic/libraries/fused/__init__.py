"""What the fused kernels of all libraries share."""
