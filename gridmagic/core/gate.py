"""The one path of every intercepted launch: to a cached verdict, or else to the checker."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from types import FrameType
from typing import Any

from gridmagic.core.checker import Checker, Decision
from gridmagic.core.verdicts import Verdict, VerdictCache
from gridmagic.model.aspects import for_another_grid
from gridmagic.model.call import Call
from gridmagic.model.dimensions import Dim3, components
from gridmagic.model.library import Entrance, Hook, Request, Runner


class LaunchGate:
    """Sends launches to the newest of the checks in progress."""

    def __init__(self) -> None:
        self.dry_run = False
        self.checkers: list[Checker] = []
        self._cache = VerdictCache()

    def entrance(self, hook: Hook) -> Entrance:
        latest, configuration = self._cache.latest.get, hook.configuration

        def enter(frame: FrameType, request: Request, args: Sequence[Any]) -> None:
            key = (id(frame.f_code), frame.f_lasti, request)
            try:
                verdict = latest(key)
            except TypeError:  # A list or an array was given as a grid.
                self.submit(_as_call(hook, frame, request, args))
                return
            if (
                verdict is None
                or not verdict.premises.hold(args)
                or (verdict.run is None and not may_stay_idle(verdict, frame, request))
            ):
                args = hook.arguments(frame, request, args)
                verdict = self._recall(hook, key, frame, request, args)
                if verdict is None:
                    return
            if run := verdict.run:
                try:
                    run(args, request)
                except Exception as error:
                    for checker in self.checkers[-1:]:
                        checker.explain(_as_call(hook, frame, request, args), error)
                    raise
            verdict.entry.count += 1

        def may_stay_idle(verdict: Verdict, frame: FrameType, request: Request) -> bool:
            """Test what the library would notice by itself, if the launch were made."""
            _, grid, block, _, _ = configuration(request)
            if _number_types(grid, block) != verdict.number_types:
                return False
            return not verdict.premises.frame_tests or verdict.holds_in(frame)

        return enter

    def submit(self, call: Call) -> None:
        self._submit(call)

    def forget(self) -> None:
        self._cache.clear()
        self.dry_run = any(checker.options.dry_run for checker in self.checkers[-1:])

    def _submit(self, call: Call) -> Decision | None:
        for checker in self.checkers[-1:]:
            decision = checker.submit(call)
            if checker.awaits_verdict:
                self._cache.clear()
            return decision
        call.run()  # Another thread has ended the check.
        return None

    def _recall(
        self, hook: Hook, key: Hashable, frame: FrameType, request: Request, args: Sequence[Any]
    ) -> Verdict | None:
        """Return a verdict for the caller to act on; or have the launch judged and made."""
        native, grid, block, shared_mem, _ = hook.configuration(request)
        site, types = (id(frame.f_code), frame.f_lasti), _number_types(grid, block)
        setting: Any = (site, hook.identity(native), block, shared_mem, types, type(grid))
        cache = self._cache
        if verdict := cache.find(setting, grid, frame, args):
            cache.keep_at_hand(key, verdict)
            return verdict

        if (size := _positive(grid)) and (similar := cache.find_similar(setting, size, args)):
            if similar.entry.summary:  # It counts any grid.
                return similar
            for checker in self.checkers[-1:]:
                entry = checker.list_like(similar.pattern, size, similar.kernel, args)
                again = entry.count > 0 or entry.summary  # Most new grids never come again.
                verdict = similar.for_entry(entry, size if again else None)
                if again:
                    cache.add(setting, grid, verdict, for_similar=entry.summary)
                return verdict

        call = _as_call(hook, frame, request, args)
        if (decision := self._submit(call)) and call.premises.complete and call.lists_arguments:
            call.premises.compact()
            run, entry = _runner(hook, request, decision), decision.entry
            pattern = replace(entry, checked=for_another_grid(entry.checked, entry.on_cpu))
            verdict = Verdict(run, entry, call.premises, call.kernel, frame.f_code, types, pattern)
            cache.add(setting, grid, verdict, for_similar=call.premises.any_grid)
            cache.keep_at_hand(key, verdict)
        return None


def _as_call(hook: Hook, frame: FrameType, request: Request, args: Sequence[Any]) -> Call:
    _, grid, block, shared_mem, stream = hook.configuration(request)
    kernel, run = hook.kernel(request), hook.runner(request)
    return Call(kernel, grid, block, shared_mem, stream, args, frame, lambda: run(args, request))


def _runner(hook: Hook, request: Request, decision: Decision) -> Runner | None:
    if decision.entry.outcome in ("skipped", "checked"):
        return None
    if (fused := decision.fused) is None:
        return hook.runner(request)

    def run_fused(args: Sequence[Any], request: Request) -> None:
        _, grid, block, shared_mem, stream = hook.configuration(request)
        fused.launch_fused(grid, block, args, shared_mem, stream)

    return run_fused


def _number_types(grid: Any, block: Any) -> object:
    """Tell 4 from 4.0 and from ``np.int64(4)``. A sum has the widest type among its terms."""
    try:
        return type(sum(grid + block))
    except TypeError:  # One of them is a bare number, or holds what is no number.
        return tuple(map(type, (*components(grid), *components(block))))


def _positive(grid: Any) -> Dim3 | None:
    """Return a grid's three dimensions, if it is written as positive ints."""
    given = grid if type(grid) is tuple else (grid,)
    if not 0 < len(given) <= 3:
        return None
    x, y, z = (*given, 1, 1)[:3]
    return (x, y, z) if type(x) is type(y) is type(z) is int and min(x, y, z) > 0 else None
