""":func:`check`, the way to check launches outside a notebook."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from gridmagic.core.checker import Checker
from gridmagic.core.interception import in_charge
from gridmagic.core.report import Report
from gridmagic.model.options import Bounds, Empty, Options

_log = logging.getLogger("gridmagic")


@contextmanager
def check(
    *,
    empty: Empty = "skip",
    fuse: bool = False,
    trace: bool = False,
    dry_run: bool = False,
    strict: bool = False,
    device: str | None = None,
    ignore: Iterable[str] = (),
    bounds: Bounds = "first",
    keep_going: bool = False,
    fixes: bool = True,
) -> Iterator[Report]:
    """Check every CUDA kernel launch in a ``with`` block, on any thread.

    An error raises :class:`LaunchError` at the launch. When the block ends, a report that holds
    a warning is logged to the ``gridmagic`` logger, which by default writes to standard error.

    Args:
        empty: whether a zero grid dimension skips the launch or is an error.
        fuse: run an over-limit grid fused into x.
        trace: on a GPU, first replay Numba launches on host copies to trace them.
        dry_run: launch nothing, and record errors without raising them.
        strict: treat warnings as errors.
        device: judge against a named GPU, such as ``"T4"`` or ``"sm_89"``.
        ignore: codes of warnings and notes to drop.
        bounds: which launches have their indices checked on a GPU.
        keep_going: record a bad index and drop its access, where it would raise.
        fixes: offer edits that cure the findings.
    """
    codes = (ignore,) if isinstance(ignore, str) else tuple(ignore)
    options = Options(empty, fuse, trace, dry_run, strict, device, codes, bounds, keep_going, fixes)
    with in_charge(Checker(options)) as report:
        yield report
    found = (finding for launch in report.launches for finding in launch.findings)
    if report.hook_failed or any(finding.severity == "warning" for finding in found):
        _log.warning("%s", report)
