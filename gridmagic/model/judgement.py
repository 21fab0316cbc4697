"""What has been found out about one launch."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from gridmagic.model.errors import one_line
from gridmagic.model.finding import Finding
from gridmagic.model.options import Options


@dataclass
class Judgement:
    """Collects findings, dropped or made errors as the options say."""

    options: Options
    findings: list[Finding] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What gridmagic says of its own work, such as what it did not check."""
    skips: bool = False
    """Whether the launch is empty, and so is not to be made."""
    subjects: dict[str, str | None] = field(default_factory=dict)
    """What has been checked, each with the fault of gridmagic's own that cut it short, if any."""

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    def add(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            if finding.severity != "error" and finding.code in self.options.ignore:
                continue
            promote = self.options.strict and finding.severity == "warning"
            self.findings.append(replace(finding, severity="error") if promote else finding)

    @contextmanager
    def checking(self, subject: str) -> Iterator[None]:
        """Turn a fault of gridmagic's own into a remark, so that it never costs a launch."""
        self.subjects.setdefault(subject, None)
        try:
            yield
        except Exception as fault:
            self.subjects[subject] = one_line(fault)
            self.remarks.append(f"Not checked: {subject} ({one_line(fault)}).")
