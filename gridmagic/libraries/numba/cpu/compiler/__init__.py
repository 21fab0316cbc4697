"""Compile ``@cuda.jit`` functions for the CPU, with Numba's own front end and LLVM.

``substitution`` swaps each name of ``numba.cuda`` for a primitive; those are defined in
``intrinsics``, ``atomics``, ``maths``, ``libraries``, ``vectors`` and ``captured``. ``overloads``
turns the user's overloads into device functions. Lowering is a chain of classes, each adding one
thing: ``emitter``, ``bounds``, ``accesses``, ``pausing``, ``containment``. ``pipeline`` joins them.
"""
