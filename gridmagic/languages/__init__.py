"""One reader for each language that kernels and cells are written in, and transforms on it."""
