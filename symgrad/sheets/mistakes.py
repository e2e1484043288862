"""A derivation with one slip in it, which the later lines carry on as a student's would."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from random import Random

from symgrad.algebra import ink
from symgrad.checking import Finding, diagnose, plant_slip
from symgrad.checks import check
from symgrad.errors import Unsupported
from symgrad.expr import Link, Node, Number, Relation, Step, Working, equation, walk
from symgrad.oracle import compare
from symgrad.output import Derivation

_TRIES = 10  # slips for each line


def with_slip(working: Working, seed: int) -> tuple[tuple[Step, ...], int, Finding]:
    """The steps, the place of the one that is wrong, and what the checker says of it."""
    for steps, at, kind in _slipped(working, Random(seed)):
        attempt = replace(working, steps=steps, results=(), conditions=(), remarks=())
        report = check(Derivation(attempt, verified=False).latex())
        objections = [finding for finding in report.findings if finding.status != "holds"]
        if [(finding.status, finding.kind) for finding in objections] == [("wrong", kind)]:
            wrong, right = (lines[at].formula.right for lines in (steps, working.steps))
            return steps, at, _in_own_letters(objections[0], wrong, right, working.given.facts)
    raise Unsupported(
        "No slip could be planted that the checker confirms. Try another seed, or a derivation "
        "with more steps."
    )


def _in_own_letters(
    finding: Finding, wrong: Node, right: Node, facts: Sequence[Relation]
) -> Finding:
    """The checker read the page back, so its names are not those of the derivation."""
    slip, example = diagnose(wrong, right, facts), compare(right, wrong, facts).counterexample
    shown = example.prose() if example else None
    return replace(finding, kind=slip.kind, message=slip.message, counterexample=shown)


def _slipped(working: Working, random: Random) -> Iterator[tuple[tuple[Step, ...], int, str]]:
    """Slips that a student might make come first, and a stray factor before a whole line last."""
    steps, facts = working.steps, working.given.facts
    for oddness, (at, stop) in product(range(3), list(_places(steps, random))):
        right = steps[at].formula.right
        for _ in range(_TRIES):
            wrong, kind = plant_slip(right, random.randrange(2**32), facts) or (None, "")
            if wrong is None or _oddness(right, wrong) != oddness:
                continue
            carried = _carried(steps[at:stop], wrong, facts) or []
            pairs = zip(steps[at:stop], carried, strict=False)
            later = (_oddness(old.formula.right, new.formula.right) for old, new in pairs)
            if carried and (oddness or not any(later)):
                yield (*steps[:at], *carried), at, kind


def _oddness(right: Node, wrong: Node) -> int:
    """People lose things and swap things. They seldom invent a number or a bracketed minus."""
    if right in wrong.args:
        return 2
    known = set(walk(right))
    invents = any(isinstance(n, Number) and n.value != -1 for n in walk(wrong) if n not in known)
    return int(invents or ink(wrong) > ink(right) or _negations(wrong) > _negations(right))


def _negations(node: Node) -> int:
    return str(node).count("(−")


def _places(steps: Sequence[Step], random: Random) -> Iterator[tuple[int, int]]:
    """Steps, each with the end of its chain: the longest chain first, and its last line last."""
    for chain in sorted(_chains(steps), key=len, reverse=True):
        inner = list(chain[1:-1])
        yield from ((at, chain.stop) for at in [*random.sample(inner, len(inner)), chain[-1]])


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
