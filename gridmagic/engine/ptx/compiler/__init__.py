"""Translate PTX to LLVM, and LLVM to machine code."""
