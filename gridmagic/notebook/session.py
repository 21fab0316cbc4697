"""Start and end checks as a shell's cells start and end."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from gridmagic.core.checker import Checker
from gridmagic.core.interception import in_charge
from gridmagic.core.report import Report
from gridmagic.engine import history as engine_history
from gridmagic.fixes.offers import Offers
from gridmagic.model.launch import Launch, LaunchError
from gridmagic.notebook.display import Display
from gridmagic.notebook.header import Settings
from gridmagic.notebook.history import History
from gridmagic.notebook.kept import KeptText
from gridmagic.notebook.sites import locate

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell


class Session:
    """The checking state of one shell."""

    def __init__(self, shell: InteractiveShell) -> None:
        self.history = History(shell)
        self.standing: Settings | None = None
        """What ``%gridcheck on`` asked for."""
        self.last_report: Report | None = None
        self.last_with_fixes: Report | None = None
        self._shell = shell
        self._kept = KeptText()
        self._display = Display(shell, self.history, self._kept)
        self._running: list[str] = []  # A magic such as %%capture runs a cell inside a cell.
        self._check = ExitStack()
        self._check_depth = 0
        self._checker: Checker | None = None

    @contextmanager
    def attached(self) -> Iterator[None]:
        """Follow the shell's cells until the context ends."""
        callbacks: dict[str, Callable[..., None]] = {
            "pre_run_cell": self._cell_starts,
            "post_run_cell": self._cell_ends,
            "post_execute": self._execution_ends,
        }
        with ExitStack() as stack:
            stack.callback(self._display.close)
            for event, callback in callbacks.items():
                self._shell.events.register(event, callback)
                stack.callback(self._shell.events.unregister, event, callback)
            stack.callback(self.finish)
            yield

    def start(self, settings: Settings, *, asked: bool) -> None:
        """Check the rest of the running cell. ``asked`` says that it has its own magic line."""
        self.finish()
        fuse = settings.options.fuse or any(map(self._kept.fuses, self.history.history()[-1:]))
        options = replace(settings.options, fuse=fuse)
        offers = Offers(self.history, options)
        checker = Checker(options, self.history, partial(locate, self.history), offers)
        self._check_depth, self._checker = len(self._running), checker
        self._check.callback(self._publish, checker.report, offers, settings.quiet, asked)
        self._check.enter_context(in_charge(checker))

    def will_report(self, launch: Launch) -> bool:
        """Whether the running cell's report has an entry for this very launch."""
        return any(
            one is launch for one in (self._checker.report.launches if self._checker else ())
        )

    def finish(self) -> None:
        """Take the hooks off and show the report, if a check is in progress."""
        self._check.close()

    def _publish(self, report: Report, offers: Offers, quiet: bool, asked: bool) -> None:
        self._checker = None
        matters = report.hook_failed or (report.remarks and report.options.dry_run)
        if not (asked or report.launches or matters):
            return  # Under `%gridcheck on`, most cells have nothing to do with a GPU.
        self.last_report = report
        redraws: list[Callable[[], None]] = []

        def show() -> None:
            if not redraws and (report.needs_attention or not quiet):
                redraws.append(self._show(report))

        try:  # The report does not wait for a fix that has to be compiled, if it can be redrawn.
            offers.try_all(before_slow=show if hasattr(self._shell, "kernel") else None)
        except KeyboardInterrupt:
            print("gridmagic: interrupted while trying fixes; there may be more than these.")
        if report.fixes:
            self.last_with_fixes = report
        for redraw in redraws if report.fixes else ():
            redraw()
        show()

    def _show(self, report: Report) -> Callable[[], None]:
        """Show a report, and return the function that draws it anew."""
        try:
            return self._display.show(report)
        except Exception as fault:  # What was skipped or refused must still be said.
            print(f"{report}\ngridmagic failed to draw this report ({fault!r}).")
            return lambda: None

    def _cell_starts(self, info: Any) -> None:
        self._running.append(info.raw_cell)
        if len(self._running) == 1:
            self.history.add(info)
            engine_history.new_cell()
            self._kept.cell_runs(self.history.history()[-1])
            if self.standing:
                self.start(self.standing, asked=False)

    def _cell_ends(self, result: Any) -> None:
        # A blank cell ends without having started; a cancelled `await` ends with no result.
        if self._running and (result is None or result.info.raw_cell == self._running[-1]):
            self._running.pop()
            if not self._running:
                self.history.finish(result and (result.error_before_exec or result.error_in_exec))
        if len(self._running) < max(self._check_depth, 1):
            self._await_verdicts(result)
            self.finish()

    def _await_verdicts(self, result: Any) -> None:
        """Fail the cell if a launch that outlasted it turns out bad."""
        try:
            if self._checker:
                self._checker.finish()
        except (LaunchError, KeyboardInterrupt) as error:
            self._shell.showtraceback(exception_only=True)
            if result is not None and result.success:
                result.error_in_exec = error

    def _execution_ends(self) -> None:
        if not self._running:  # A silent execution has no other event.
            self.finish()
