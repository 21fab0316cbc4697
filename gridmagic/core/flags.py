"""The options as a magic line and a command line spell them."""

from __future__ import annotations

from argparse import ArgumentParser


def add_options(parser: ArgumentParser) -> None:
    """Add a flag for each field of ``Options``, and ``--quiet``."""
    add = parser.add_argument
    add("--empty", default="skip", metavar="skip|error", help="what a zero in the grid does")
    add("--fuse", action="store_true", help="run an over-limit grid fused into x")
    add("--trace", action="store_true", help="trace every launch, on a GPU by a replay")
    add("--dry-run", action="store_true", help="check, but launch nothing")
    add("--strict", action="store_true", help="treat warnings as errors")
    add("--device", metavar="NAME", help="judge against a named GPU, such as T4")
    add("--ignore", action="append", default=[], metavar="CODE", help="drop these warnings")
    add("--bounds", default="first", metavar="first|all|off", help="launches to guard on a GPU")
    add("--keep-going", action="store_true", help="record a bad index without raising")
    add("--no-fixes", action="store_false", dest="fixes", help="offer no fixes")
    add("--quiet", action="store_true", help="show the report only for a warning or an error")
