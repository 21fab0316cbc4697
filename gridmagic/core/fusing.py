"""What becomes of a grid that is over the y or z limit: it runs fused, or a fix is offered."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from gridmagic.checks import stages
from gridmagic.checks.grid import fused_note
from gridmagic.fixes.fuse import fuse_grid
from gridmagic.fixes.nesting import is_nested
from gridmagic.fusion import fuse
from gridmagic.model.call import Call
from gridmagic.model.cells import Notebook
from gridmagic.model.devices import Device
from gridmagic.model.errors import DeclinedError, one_line
from gridmagic.model.fix import Fix
from gridmagic.model.judgement import Judgement
from gridmagic.model.kernel import Fused


def would_help(call: Call, device: Device, judgement: Judgement) -> bool:
    """Whether the y or z limit is all that stands in a launch's way."""
    codes = [error.code for error in judgement.errors]
    return codes == ["grid-limit"] and call.grid[0] <= device.max_grid[0]


def judge_fused(call: Call, device: Device, refusal: Judgement) -> tuple[Judgement, Fused | None]:
    """Judge a launch again with its kernel fused. The refusal stands if it cannot be."""
    with _declining(refusal):
        fused = _verified(call)
        twin = replace(call, kernel=fused.as_kernel())
        twin.premises = call.premises
        judgement = Judgement(refusal.options)
        judgement.add([fused_note(call, device)])
        rest = stages.judge(twin, device, refusal.options)
        judgement.findings += rest.findings
        judgement.subjects = rest.subjects
        judgement.remarks, call.resources = rest.remarks, twin.resources
        return judgement, fused
    return refusal, None


class FusingOffers:
    """The "Fuse grid" fixes of one check. A dry run may ask once for each of many grids."""

    def __init__(self, notebook: Notebook | None) -> None:
        self._notebook = notebook
        self._made: dict[Hashable, Fix] = {}

    def make(self, call: Call, refusal: Judgement) -> Fix | None:
        """Return the fix for a refused launch, or else add a remark that says why there is none."""
        with _declining(refusal):
            _verified(call)
            if self._notebook is None:
                other = " or gridmagic.fuse(kernel)" if call.kernel.has_stand_in else ""
                refusal.remarks.append(f"To fuse it, use check(fuse=True){other}.")
            elif refusal.options.fixes:
                key = call.kernel.native, call.frame.f_code, call.frame.f_lasti
                if key not in self._made:
                    fix = fuse_grid(call, self._notebook, fuse)
                    self._made[key] = replace(fix, nested=is_nested(call.frame, self._notebook))
                refusal.errors[0].fixes.append(self._made[key])
                return self._made[key]
        return None


def _verified(call: Call) -> Fused:
    from gridmagic.libraries.fused.fitting import check_fits  # It needs NumPy.

    fused = call.kernel.fuse(call)
    check_fits(call, fused)
    return fused


@contextmanager
def _declining(refusal: Judgement) -> Iterator[None]:
    try:
        yield
    except DeclinedError as reason:
        refusal.remarks.append(f"This kernel cannot be fused: {reason}")
    except Exception as fault:
        refusal.remarks.append(f"gridmagic failed to fuse this kernel ({one_line(fault)}).")
