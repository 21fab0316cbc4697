"""cuda.core's exceptions."""


class CUDAError(Exception):
    """As in ``cuda.core``."""


class NVRTCError(CUDAError):
    """As in ``cuda.core``."""
