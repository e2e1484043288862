"""A wrong line with its correction and a counterexample, where the notation can read it."""

from dataclasses import replace

from symgrad.checking.findings import Finding
from symgrad.checking.judge import Opinion
from symgrad.checking.slips import diagnose, diagnose_step
from symgrad.errors import SymgradError
from symgrad.expr import Prose, equation


def diagnosed(finding: Finding, opinion: Opinion, is_named: bool, may_misfit: bool) -> Finding:
    """`is_named` says that the finding already names its slip. `may_misfit` says that
    shapes which do not fit are the writer's fault, and no guess of the notation's.
    """
    reading = opinion.reading
    if opinion.outcome != "fails" or not (may_misfit or reading and reading.fits):
        return finding
    if reading is None:
        message = Prose(
            "the shapes do not fit. {}", str(opinion.misfit).partition("\n")[0].rstrip(".")
        )
        return finding if is_named else replace(finding, kind="shape", message=message)
    (left, right), *premises = reading.pairs
    try:
        if premises:
            given = [equation(*pair) for pair in premises]
            slip = diagnose_step(given, equation(left, right), reading.facts, opinion.unknowns)
        else:
            slip = diagnose(right, left, reading.facts)
    except SymgradError:
        return finding
    example = opinion.comparison and opinion.comparison.counterexample
    if slip.kind != "other" or not is_named:
        finding = replace(finding, kind=slip.kind, message=slip.message)
    return replace(
        finding,
        reading=equation(left, right) if reading.fits else (left, "=", right),
        corrected=slip.corrected,
        counterexample=example.prose() if example else None,
        conditions=(slip.condition,) if slip.condition else (),
    )
