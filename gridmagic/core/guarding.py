"""Which launches on a GPU run as a guarded copy."""

from __future__ import annotations

import linecache
import re
import timeit
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from types import FrameType

from gridmagic.core.aspects import REPEAT
from gridmagic.model.call import Call
from gridmagic.model.guard import UnguardedError
from gridmagic.model.launch import Launch
from gridmagic.model.options import Bounds

MAX_LOOKS = 16
"""How many changes of shape or grid are followed for one kernel at one call site."""

_shape = attrgetter("shape")
_TIMING_FILES = ("<magic-timeit>", "<timeit-src>", "<timed exec>", "<timed eval>")
_READS_A_CLOCK = re.compile(
    r"\b(?:time|perf_counter|monotonic|default_timer|\w*elapsed_time|benchmark)(?:_ns)?\("
)
_TIMED = (
    "This code is timed, and {} guarded: slower, and waited for. "
    "Use --bounds off to time the kernel alone."
)


@dataclass(frozen=True)
class Turn:
    """What an entry says of a launch that is guarded."""

    note: str
    remarks: tuple[str, ...] = ()


@dataclass
class _History:
    """What one kernel has been launched with at one call site."""

    settings: set[Hashable] = field(default_factory=set)
    looks: int = 0
    distrusted: bool = False


class Guarding:
    """Applies ``--bounds`` to the launches of one check."""

    def __init__(self, bounds: Bounds) -> None:
        self._bounds = bounds
        self._histories: dict[Hashable, _History] = {}

    def turn(self, call: Call, launch: Launch) -> Turn:
        """Raise ``UnguardedError`` unless it is this launch's turn to be guarded.

        Either way, the call's premises then hold only for repeats that need no guard.
        """
        if self._bounds == "off":
            raise UnguardedError("--bounds is off")
        history, frames = self._history(launch), list(_stack(call.frame))
        if not history.distrusted and any(map(_is_measuring, frames)):
            raise UnguardedError("%timeit measures the kernel itself")
        if self._bounds == "all" or history.distrusted:
            call.premises.complete = False
            return Turn("in every launch", _if_timed(frames, "its launches were"))
        if call.in_installed_package:
            raise UnguardedError("an installed package made the launch; --bounds all guards those")

        history.looks += 1
        shapes = _array_shapes(call)
        if history.looks <= MAX_LOOKS:
            call.premises.same_grid()
            for position in shapes:
                call.premises.same(call.args, position, _shape)
        setting = (id(call.kernel.native), call.grid, call.block, call.shared_mem, *shapes.values())
        if setting in history.settings:
            raise UnguardedError(REPEAT)
        if history.looks > MAX_LOOKS:
            raise UnguardedError(
                f"its shapes or grid changed over {MAX_LOOKS} times; --bounds all guards each"
            )
        history.settings.add(setting)
        return Turn("in the first launch of each shape", _if_timed(frames, "its first launch was"))

    def distrust(self, launch: Launch) -> None:
        """Guard every further launch like this one, in which a bad index was found."""
        self._history(launch).distrusted = True

    def _history(self, launch: Launch) -> _History:
        return self._histories.setdefault((launch.site, launch.kernel), _History())


def _array_shapes(call: Call) -> dict[int, tuple[int, ...]]:
    arguments = enumerate(call.arguments)
    return {position: argument.shape for position, argument in arguments if argument.shape}


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _is_measuring(frame: FrameType) -> bool:
    """Whether these are the runs that ``%timeit`` reports. Those that size its loop are not."""
    return frame.f_code is timeit.Timer.repeat.__code__


def _if_timed(frames: list[FrameType], launches: str) -> tuple[str, ...]:
    """Return a remark if the launch is under a timing magic, or in a cell that reads a clock."""
    files = [frame.f_code.co_filename for frame in frames]
    timed = any(file in _TIMING_FILES for file in files) or any(
        map(_READS_A_CLOCK.search, linecache.getlines(files[0]))
    )
    return (_TIMED.format(launches),) if timed else ()
