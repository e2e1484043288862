"""A derivation with one slip in it, which the later lines carry on as a student's would."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from symgrad.checking import check
from symgrad.errors import Unsupported
from symgrad.expr import Link, Node, Relation, Step, Working, equation
from symgrad.oracle import compare
from symgrad.proofread.findings import Finding
from symgrad.proofread.slips import diagnose, plant_slip
from symgrad.results.derivation import Derivation

_TRIES = 6  # slips for each line


def with_slip(working: Working, seed: int) -> tuple[tuple[Step, ...], int, Finding]:
    """The steps, the place of the one that is wrong, and what the checker says of it."""
    for steps, at in _slipped(working, Random(seed)):
        attempt = replace(working, steps=steps, results=(), conditions=(), remarks=())
        report = check(Derivation(attempt, verified=False).latex())
        if report.first_error and report.counts["wrong"] == 1 == 1 + report.counts["not checked"]:
            return steps, at, report.first_error
    raise Unsupported(
        "No slip could be planted that the checker confirms. Choose a derivation with more steps."
    )


def _slipped(working: Working, random: Random) -> Iterator[tuple[tuple[Step, ...], int]]:
    """In the longest chain first, and in its last line only if no other will do."""
    steps, facts = working.steps, working.given.facts
    for chain in sorted(_chains(steps), key=len, reverse=True):
        inner = list(chain[1:-1])
        for at in [*random.sample(inner, len(inner)), chain[-1]]:
            for _ in range(_TRIES):
                wrong = _natural_slip(steps[at].formula.right, random, facts)
                if wrong and (carried := _carried(steps[at : chain.stop], wrong, facts)):
                    yield (*steps[:at], *carried), at


def _natural_slip(right: Node, random: Random, facts: Sequence[Relation]) -> Node | None:
    """Nobody puts a stray sign or factor in front of a whole line."""
    planted = plant_slip(right, random.randrange(2**32), facts)
    return planted[0] if planted and right not in planted[0].args else None


def _chains(steps: Sequence[Step]) -> Iterator[range]:
    for start, step in enumerate(steps):
        if step.link is Link.STARTS and step.formula.sign == "=":
            stop = start + 1
            while stop < len(steps) and _continues(steps[stop]):
                stop += 1
            yield range(start, stop)


def _continues(step: Step) -> bool:
    return step.link is Link.CONTINUES and step.formula.sign == "="


def _carried(steps: Sequence[Step], wrong: Node, facts: Sequence[Relation]) -> list[Step] | None:
    """The steps with `wrong` in the first, and each later one edited just enough to follow."""
    carried = [replace(steps[0], formula=equation(steps[0].formula.left, wrong))]
    for step in steps[1:]:
        before = carried[-1].formula.right
        slip = diagnose(step.formula.right, before, facts)
        after = slip.corrected
        if after is None or after is before or slip.kind in ("other", "assumption"):
            return None
        if not compare(before, after, facts).equal:
            return None
        carried.append(replace(step, formula=equation(before, after)))
    return carried
