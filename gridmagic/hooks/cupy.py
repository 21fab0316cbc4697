"""Intercept launches of CuPy's ``RawKernel``, which ``RawModule.get_function`` also returns."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from operator import attrgetter
from types import FrameType
from typing import Any

import cupy

from gridmagic import driver
from gridmagic.call import Call
from gridmagic.hooks.cupy_kernel import CupyKernel
from gridmagic.hooks.immutable import replaced_on_type
from gridmagic.hooks.watch import Key, Repeat, Watch, do_nothing

_OPT_IN = "max_dynamic_shared_size_bytes"
_origin = attrgetter("code", "file_path", "name", "options", "backend", "enable_cooperative_groups")


@contextmanager
def intercept(watch: Watch) -> Iterator[None]:
    """Send every launch to the watch until the context ends."""
    launch, getframe, latest = cupy.RawKernel.__call__, sys._getframe, watch.latest.get

    @wraps(launch)  # So that a TypeError names the method that was called.
    def checked_launch(kernel: Any, grid: Any, block: Any, args: Any, **kwargs: Any) -> None:
        frame = getframe(1)
        try:
            # 4.0 finds the ruling on 4. CuPy rejects it then, unless nothing is launched.
            number = watch.dry_run and type(sum(grid + block))
            shared_mem = kwargs.get("shared_mem") if kwargs else None
            key: Key = (id(frame.f_code), frame.f_lasti, kernel, block, shared_mem, number, grid)
            repeat = latest(key)
        except (TypeError, ValueError):  # The grid or the block is no tuple of numbers.
            key, repeat = (), None
        if repeat is None or not repeat.premises.hold(args):
            repeat = recall(key, args) if key else None
            if repeat is None:
                judge(key, as_call(kernel, grid, block, args, kwargs, frame))
                return
        try:
            if repeat.run is launch and not kwargs and not kernel.enable_cooperative_groups:
                kernel.kernel(grid, block, args)  # All that launch does, by a shorter way.
            else:
                repeat.run(kernel, grid, block, args, **kwargs)
        except Exception as error:
            watch.judge.explain(as_call(kernel, grid, block, args, kwargs, frame), error)
            raise
        repeat.entry.count += 1

    def recall(key: Key, args: Any) -> Repeat | None:
        return (
            watch.find(key, args)
            or watch.find_for_other_grid(key, args)
            or watch.borrow(key, _by_source(key), args)  # get_function makes a new object.
        )

    def judge(key: Key, call: Call) -> None:
        if (precedent := watch.submit(call)) and key:
            for each in (key, _by_source(key)):
                watch.remember(each, call, precedent, runner(call.kernel.native, precedent.target))

    def runner(kernel: Any, target: Any) -> Callable[..., object]:
        if target is kernel:
            return launch  # type: ignore[no-any-return]
        if target is None:
            return do_nothing
        return lambda _, *args, **kwargs: target(*args, **kwargs)

    def as_call(
        kernel: Any, grid: Any, block: Any, args: Any, kwargs: dict[str, Any], frame: FrameType
    ) -> Call:
        def run(target: Any) -> object:
            return runner(kernel, target)(kernel, grid, block, args, **kwargs)

        return Call(CupyKernel(kernel), grid, block, kwargs.get("shared_mem", 0), args, frame, run)

    with ExitStack() as stack:
        stack.enter_context(replaced_on_type(cupy.RawKernel, "__call__", checked_launch))
        stack.enter_context(replaced_on_type(cupy.RawKernel, _OPT_IN, _watched_opt_in(watch)))
        if driver.why_no_gpu():
            stack.enter_context(replaced_on_type(cupy.RawModule, "get_function", _get_unloaded))
        yield


def _by_source(key: Key) -> Key:
    """Replace the kernel in a key by what it is made from."""
    return (*key[:2], _origin(key[2]), *key[3:])


def _watched_opt_in(watch: Watch) -> property:
    """Make a change of a kernel's shared memory limit void the rulings that knew the old one."""
    own = vars(cupy.RawKernel)[_OPT_IN]

    def read(kernel: Any) -> Any:
        return CupyKernel(kernel).opted_in if driver.why_no_gpu() else own.__get__(kernel)

    def write(kernel: Any, size: int) -> None:
        if size != read(kernel):
            watch.forget()
        if driver.why_no_gpu():
            CupyKernel(kernel).opted_in = size
        else:
            own.__set__(kernel, size)

    return property(read, write, doc=own.__doc__)


def _get_unloaded(module: Any, name: str) -> Any:
    """Do as ``get_function`` does, short of loading the kernel, which takes a GPU."""
    kernel = cupy.RawKernel(
        module.code,
        name,
        module.options,
        module.backend,
        enable_cooperative_groups=module.enable_cooperative_groups,
    )
    inherited = {"file_path": module.file_path, "name_expressions": module.name_expressions}
    kernel.__setstate__(kernel.__getstate__() | inherited)
    return kernel
