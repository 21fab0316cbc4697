"""How a kernel turns thread indices into array indices, as far as its source shows.

``from_python`` and ``from_cuda`` reduce a kernel to the same small language, in ``syntax``.
``symbolic`` follows that, and ``reader`` returns a :class:`gridmagic.model.indexing.Indexing`.
"""
