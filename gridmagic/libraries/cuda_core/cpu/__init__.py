"""cuda.core in CPU mode: stand-ins for its classes, and kernels that run on the engine."""
