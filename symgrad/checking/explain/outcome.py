"""What became of one link."""

from dataclasses import dataclass, replace

from symgrad.checking.claims import Link
from symgrad.checking.findings import Finding, Status
from symgrad.checking.judge import Trial
from symgrad.expr import Prose


@dataclass
class Outcome:
    link: Link
    finding: Finding
    trial: Trial | None = None  # the reading under which it holds
    wish: str = ""  # a declaration that would let it be checked
    is_refuted: bool = False  # it fails under every reading, with no name that is unknown
    is_mendable: bool = False  # it is doubtful, and one edit would make it hold

    @classmethod
    def of(cls, link: Link, status: Status, message: str = "") -> "Outcome":
        side = link.side
        place = side.line, link.source, side.passage.file, side.passage.cell
        return cls(link, Finding(status, *place, message=Prose("{}", message)))

    @property
    def status(self) -> Status:
        return self.finding.status

    def revise(self, status: Status, message: str) -> None:
        self.finding = replace(self.finding, status=status, message=Prose("{}", message))
