"""``python -m gridmagic [options] script.py [args]``: check a script as a cell is checked."""

from __future__ import annotations

import argparse
import runpy
import sys
import traceback
from pathlib import Path

from gridmagic.core import cpu_mode
from gridmagic.core.checker import Checker
from gridmagic.core.flags import add_options
from gridmagic.core.interception import in_charge
from gridmagic.core.report import Report
from gridmagic.model.launch import LaunchError
from gridmagic.model.options import Options


def main() -> int | str:
    """Return the exit status: the script's own, or else 1 after an error in a launch."""
    parser = _parser()
    given = vars(parser.parse_args())
    script, arguments, page, quiet = map(given.pop, ("script", "args", "html", "quiet"))
    if not script.is_file():
        parser.error(f"there is no file {script}")
    try:
        checker = Checker(Options(**given))
    except ValueError as fault:
        parser.error(str(fault))

    sys.argv[:], sys.path[0] = [str(script), *arguments], str(script.resolve().parent)
    status, report = _run(script, checker), checker.report
    if report.needs_attention or not quiet:
        print(report)
    if page:
        _save(report, page)
    failed = any(launch.errors or launch.outcome == "refused" for launch in report.launches)
    return status or int(failed)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m gridmagic", description="Check a script's kernel launches.", allow_abbrev=False
    )
    add_options(parser)
    parser.add_argument("--html", type=Path, metavar="FILE", help="save the report's pictures")
    parser.add_argument("script", type=Path)
    parser.add_argument("args", nargs=argparse.REMAINDER, help="the script's own arguments")
    return parser


def _run(script: Path, checker: Checker) -> int | str:
    with cpu_mode.where_there_is_no_gpu() as notice:
        if notice:
            print(notice, file=sys.stderr)
        try:
            with in_charge(checker):
                try:
                    runpy.run_path(str(script), run_name="__main__")
                except SystemExit as stop:  # The launches that still run are waited for.
                    return stop.code or 0
        except (Exception, KeyboardInterrupt) as error:
            _print_traceback(error, script)
            return 1
    return 0


def _print_traceback(error: BaseException, script: Path) -> None:
    """Show the script's own frames. A launch's error is left for the report to spell out."""
    frames = traceback.extract_tb(error.__traceback__)
    start = next((at for at, one in enumerate(frames) if one.filename == str(script)), len(frames))
    own = str(Path(__file__).parent)
    shown = [frame for frame in frames[start:] if not frame.filename.startswith(own)]
    lines = ["Traceback (most recent call last):\n", *traceback.format_list(shown)]
    if isinstance(error, LaunchError):
        lines.append(f"gridmagic.LaunchError: {error.pointer}\n")
    else:
        lines += traceback.format_exception_only(error)
    sys.stderr.writelines(lines)


def _save(report: Report, path: Path) -> None:
    from gridmagic.views import page

    path.write_text(page.render(report.to_dict()), encoding="utf-8")


if __name__ == "__main__":
    sys.exit(main())
