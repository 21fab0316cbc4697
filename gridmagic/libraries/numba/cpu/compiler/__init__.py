"""Compile ``@cuda.jit`` functions for the CPU, with Numba's own front end and LLVM.

``substitution`` swaps each name of ``numba.cuda`` for a primitive; those are defined in
``intrinsics``, ``atomics``, ``maths`` and ``libraries``. Lowering is a chain of classes, each
adding one thing: ``emitter``, ``bounds``, ``accesses``, ``pausing``. ``pipeline`` joins the two.
"""
