"""Find the globals that have changed since Numba compiled their values into a kernel.

The engine records what it freezes. For a GPU, the record is recovered from the overload's IR; what
that lacks, such as an array's contents, is settled by compiling again and comparing the code.
"""

from __future__ import annotations

import builtins
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from gridmagic.languages.python.variables import Variable
from gridmagic.libraries.fused.launcher import FusedLauncher
from gridmagic.libraries.numba import cpu, frozen, internals, simulation
from gridmagic.libraries.numba.frozen import Frozen, frozen_by, is_jitted
from gridmagic.libraries.numba.internals import Argtypes
from gridmagic.libraries.python.watching import is_host_array, watch
from gridmagic.model.call import Call
from gridmagic.model.stale import StaleGlobal
from gridmagic.system import driver

LIBRARY_MODULES = re.compile(r"(numba|numpy|builtins|c?math|_?operator)(?!.*\.tests\b)(\.|$)")
"""The modules whose functions Numba itself implements."""

_SPELT_EXACTLY = int | float | complex | str | bytes | np.dtype
"""Types whose ``repr`` tells any two values apart, as ``==`` does not for 0.0 and -0.0."""
_SUSPECT = object()
"""In a record: the value is lost, and it or another suspect has changed."""

Records = Callable[[Any], list[Frozen]]
"""Returns what each compilation of a function has frozen."""
Finder = Callable[[Sequence[Any]], list["Change"]]


class Change(NamedTuple):
    """A variable whose value is not the one in a function's compiled code."""

    path: str
    function: str
    old: object

    def described(self) -> StaleGlobal:
        is_short = self.old is None or isinstance(self.old, int | float | complex | np.number)
        name = self.path.rpartition(":")[2]
        old = str(self.old) if is_short else None
        return StaleGlobal(name, self.function, old, certain=self.old is not _SUSPECT)


class _Answer(NamedTuple):
    """What has been recovered from an overload, which is kept so that its id stays its own."""

    overload: Any
    record: Frozen
    given: Frozen | None
    """If the record is incomplete: the values of the time, for which alone it holds."""


def in_launch(kernel: Any, call: Call, find: Finder | None = None) -> list[StaleGlobal]:
    """Return what a launch would use an old value of, and make its verdict rest on the rest.

    ``find`` stands in for the comparison with the kernel's own compilation.
    """
    if simulation.made(kernel) or not (watched := list(_reachable_variables(kernel, set()))):
        return []
    try:
        changed = find(call.args) if find else _changes_for(kernel, call.args)
    except (TypeError, ValueError):  # Numba has no type for an argument, as the launch will say.
        return []
    known = {change.path for change in changed}
    watch([one for one in watched if one.path not in known], call.premises)
    for position in range(len(call.args) if changed else 0):  # Other types get other code.
        call.premises.same(call.args, position, lambda arg: getattr(arg, "dtype", type(arg)))
    return [change.described() for change in changed]


def records(function: Any, argtypes: Argtypes | None = None) -> list[Frozen]:
    """Return what each compilation of a function has frozen; or only the one for some types."""
    if cpu.is_on():
        from gridmagic.libraries.numba.cpu import programs

        return programs.frozen(function, argtypes)
    overloads = internals.gpu_overloads(function).items()
    return [_recovered(function, one) for types, one in overloads if argtypes in (None, types)]


def changes(
    function: Any,
    own: list[Frozen],
    of_callee: Records = records,
    pick: Callable[..., list[Change]] = min,
) -> list[Change]:
    """Compare a function's ``own`` records, and its callees', with the values of now.

    Which of a callee's compilations a kernel uses is not known. ``pick`` chooses among them:
    ``min`` finds only what is certain, and ``max`` all that is possible.
    """
    in_callee: dict[Any, list[Change]] = {function: []}

    def among(function: Any, compilations: list[Frozen]) -> list[Change]:
        now = frozen_by(function.py_func)
        return pick((list(between(function, then, now)) for then in compilations or [now]), key=len)

    def between(function: Any, then: Frozen, now: Frozen) -> Iterator[Change]:
        for path, new in now.items():
            if path not in then and not hasattr(builtins, path):
                continue  # Such as its own name, which it compiled without.
            old = then.get(path, getattr(builtins, path, None))
            if not is_same(old, new):
                yield Change(path, function.__name__, old)
                continue
            for was, callee in zip(_callees([old]), _callees([new]), strict=True):
                if was not in in_callee:
                    in_callee[was] = []  # For the case that it calls itself.
                    in_callee[was] = among(callee, of_callee(was))
                yield from in_callee[was]

    return list({change[:2]: change for change in among(function, own)}.values())


def is_same(old: Any, new: Any) -> bool:
    """Whether two values compile to the same code. Of functions, only the text is compared."""
    old, new = as_written(old), as_written(new)
    if old is new:
        return True
    if type(old) is not type(new):
        return False
    if isinstance(old, tuple):
        return len(old) == len(new) and all(map(is_same, old, new))
    if is_host_array(old) or isinstance(old, np.generic):
        return (old.dtype, old.shape, old.tobytes()) == (new.dtype, new.shape, new.tobytes())
    if is_jitted(old):
        return _definition(old) == _definition(new) and is_same(
            old.py_func.__defaults__, new.py_func.__defaults__
        )
    return isinstance(old, _SPELT_EXACTLY) and repr(old) == repr(new)


def as_written(value: Any) -> Any:
    """Return a fused kernel's original, which is what another kernel calls; or else the value."""
    return value.original if isinstance(value, FusedLauncher) else value


def _changes_for(kernel: Any, args: Sequence[Any]) -> list[Change]:
    argtypes = None  # Among declared signatures, the choice makes no difference.
    if cpu.is_on():
        from gridmagic.libraries.numba.cpu import programs

        argtypes = programs.argtypes_for(kernel, args)
    elif not internals.declared_signatures(kernel):
        argtypes = tuple(map(kernel.typeof_pyval, args))
    own = records(kernel, argtypes)
    found = changes(kernel, own)
    if own or not found or argtypes is None:
        return found
    # Compiling the kernel may compile a callee afresh, for types that it has not had yet.
    with _compiled_aside(kernel, argtypes):
        return changes(kernel, own)


@contextmanager
def _compiled_aside(kernel: Any, argtypes: Argtypes) -> Iterator[None]:
    """Give a kernel's callees, for a while, the compilations that its launch would give them."""
    build: Callable[[Any, Argtypes], object]
    if cpu.is_on():
        from gridmagic.libraries.numba.cpu.compiler import pipeline

        aside, build = pipeline.compiling_aside(), pipeline.compile_kernel
    else:
        aside, build = internals.compiling_aside(_all_callees(kernel)), _compile_for_gpu
    with aside:
        with suppress(Exception):  # The launch will raise it.
            build(kernel, argtypes)
        yield


def _compile_for_gpu(kernel: Any, argtypes: Argtypes) -> Any:
    capability = driver.default_device().compute_capability
    return cuda.compile_ptx(kernel.py_func, argtypes, cc=capability)


def _reachable_variables(function: Any, seen: set[Any]) -> Iterator[Variable]:
    seen.add(function)
    for variable in _users_own(function):
        yield variable
        for callee in _callees([variable.value]):
            if callee not in seen:
                yield from _reachable_variables(callee, seen)


def _users_own(function: Any) -> list[Variable]:
    """Return a function's variables, less modules and the attributes of Numba's and NumPy's."""
    return [
        one
        for one in frozen.variables(function.py_func)
        if not isinstance(one.value, ModuleType)
        and not (
            isinstance(one.holder, dict) and LIBRARY_MODULES.match(one.holder.get("__name__", ""))
        )
    ]


def _callees(values: Iterable[object]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, tuple):
            yield from _callees(value)
        elif is_jitted(value):
            yield as_written(value)


def _all_callees(function: Any) -> Iterator[Any]:
    return _callees(one.value for one in _reachable_variables(function, set()))


def _definition(function: Any) -> object:
    """Return a value that is equal for a function and the result of running its cell again."""
    signatures = internals.declared_signatures(function)
    return _without_lines(function.py_func.__code__), function.targetoptions, signatures


def _without_lines(code: CodeType) -> CodeType:
    constants = (
        _without_lines(one) if isinstance(one, CodeType) else one for one in code.co_consts
    )
    return code.replace(co_firstlineno=1, co_linetable=b"", co_consts=tuple(constants))


def _recovered(function: Any, overload: Any) -> Frozen:
    """Work out what an overload for a GPU has frozen. The answer is kept with the function."""
    now, answers = frozen_by(function.py_func), vars(function).setdefault("_gridmagic_frozen", {})
    known: _Answer | None = answers.get(id(overload))
    if known and (known.given is None or is_same(tuple(known.given.items()), tuple(now.items()))):
        return known.record
    in_ir = internals.compiled_globals(overload, function)
    record = {path: frozen.kept(in_ir.get(path, value)) for path, value in now.items()}
    is_whole = all(is_same(record[path], now[path]) for path in now)
    unsure = [
        one.path
        for one in _users_own(function)
        if one.path not in in_ir or frozen.holds_array(one.value)
    ]
    if is_whole and unsure and not _compiles_as_before(function, overload):
        record, is_whole = record | dict.fromkeys(unsure, _SUSPECT), False
    answers[id(overload)] = _Answer(overload, record, None if is_whole else now)
    return record


def _compiles_as_before(function: Any, overload: Any) -> bool:
    with internals.compiling_aside(_all_callees(function)):
        try:
            return internals.compiles_to_the_same(overload, function)
        except Exception:  # It did compile, so something has changed.
            return False
