"""A guarded copy of a CuPy raw kernel, which tests each address against its array on a GPU."""
