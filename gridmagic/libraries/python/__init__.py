"""What the launchers of kernels in Python share."""
