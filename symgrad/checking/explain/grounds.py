"""What it takes to accuse a line that fails: a small repair, or that nothing in it is unknown."""

import re
from contextlib import suppress

from symgrad import expr as ex
from symgrad.checking.claims import Link, Reach, Role
from symgrad.checking.explain import repairs
from symgrad.checking.explain.repairs import Edit
from symgrad.checking.judge import Opinion, OutOfWork, Trial
from symgrad.checking.terms import PENDING, ZERO, Term, add, mul, shown

_ARROW = re.compile(r"->|→|\\(?:to|rightarrow)\b")
WORK = 100_000  # operations in the search for one repair
MAX_TRIALS = 3  # readings under which every kind of repair is sought
MAX_DISTANCE = 4  # in links, from an equation to the line that is held against it
_COEFFICIENTS = ("alpha", "eta", "gamma")  # numbers, if nothing else has been declared
MAX_AGE = 30  # in links, of a definition on which alone an accusation rests
_SOLVING = (Role.SOLUTION, Role.EQUATION)


def mended(trials: list[Trial], link: Link) -> tuple[Trial, Edit] | None:
    """The first of some failed readings that one edit mends, with that edit."""
    trials = [trial for trial in trials if _may_accuse(trial, link)]
    usual = [trial for trial in trials if trial.is_usual][:MAX_TRIALS]
    strain = usual[0].strain if usual else 0
    others = [trial for trial in trials if trial not in usual and trial.strain <= strain]
    for trial in trials[:1]:
        trial.budget.left = WORK  # which they all share
    with suppress(OutOfWork):
        searches = [(trial, tier) for trial in usual for tier in (0, 1)]
        for trial, tier in [*searches, *((other, 2) for other in others[: 4 * MAX_TRIALS])]:
            if (edit := repairs.repair(trial, tier)) and (tier < 2 or edit.kind == "sign"):
                return None if _is_variant(trial, edit, link) else (trial, edit)
    return None


def _may_accuse(trial: Trial, link: Link) -> bool:
    """An equation is held only against the one just before it, or against a gradient."""
    context = link.context
    if not trial.premises or link.role not in _SOLVING:
        return all(fact in context.assumptions for fact in trial.premises)
    premise = trial.premises[0]
    is_last = premise.origin == next((f.origin for f in context.equations if not f.is_result), -2)
    is_near = is_last and link.number - premise.origin <= MAX_DISTANCE
    if is_near and (link.is_linked or not link.is_inline):
        return True
    is_gradient = premise.is_result or premise.left.has("deriv")
    return is_gradient and (link.role == Role.SOLUTION or link.is_linked)


def _is_variant(trial: Trial, edit: Edit, link: Link) -> bool:
    """Whether the line only resembles an earlier one, as a new definition or AB = BA may."""
    is_unsure = trial.resolver.is_blind or trial.resolver.hidden and edit.parts[0].has("deriv")
    is_unsure = (
        is_unsure
        or trial.is_misfit
        and edit.kind == "surplus"
        or len(trial.used) > 2
        and edit.kind == "dropped"
    )
    is_unsure = is_unsure or edit.kind == "surplus" and _mixes_indices(trial)
    is_unsure = is_unsure or not trial.right.names
    if is_unsure and (edit.is_loss or edit.kind == "chain") or _slopes_vanish(trial):
        return True
    if edit.is_loss and edit.parts[-1].op == "name" and "=" in edit.parts[-1].base:
        return True  # an operator that I took for a name
    if edit.kind == "order" and any(part.base in _COEFFICIENTS for part in edit.parts):
        return True
    if trial.given and edit.kind == "index" and (link.is_inline or edit.left != trial.left):
        return True
    is_numeric = not (trial.left.names or trial.right.names)
    if is_numeric and link.role == Role.STEP and trial.used:
        is_near = all(fact.reach == Reach.PART for fact in trial.used)
        return not is_near or link.may_be_new and edit.kind not in ("sign", "transpose")
    if not link.may_be_new or (trial.given and link.is_linked):
        return False

    if trial.given:
        repaired = _outline(add(edit.left, edit.right))
        is_copy = any(_outline(add(*pair)) == repaired for pair in trial.given)
        is_turned = edit.kind == "transpose" and link.role == Role.SOLUTION and link.is_inline
        return is_copy or is_turned or edit.is_loss or edit.kind == "index"
    if not (trial.right.names and trial.left.names):
        return True
    if link.role == Role.STEP:
        return edit.kind != "sign"
    left = edit.left.args[0] if edit.left.op == "def" else edit.left
    if link.role == Role.RESTATEMENT and (link.is_inline or edit.is_loss):
        return True
    is_posed = edit.is_loss and link.is_inline and not _multiplies_out(trial)
    return is_posed or _outline(left) == _outline(edit.right)


def _slopes_vanish(trial: Trial) -> bool:
    """Whether every derivative on the left is 0, as it is if I have missed a dependence."""
    slopes = {part: mul(ZERO, part) for part in trial.left.walk() if part.op == "deriv"}
    return (
        bool(slopes) and not trial.given and bool(trial.agrees(right=trial.left.replaced(slopes)))
    )


def _outline(term: Term) -> list[str]:
    """Its letters, without numbers, signs or order."""
    return sorted(letter for letter in shown(term) if letter.isalpha() and letter != "ᵀ")


def is_closed(trial: Trial, link: Link) -> bool:
    """Whether nothing in the line is unknown, so that no fact which I missed could save it."""
    left, right, names = trial.left, trial.right, trial.left.names | trial.right.names
    is_declared = right.names <= {text.lstrip("*") for text, _ in link.context.declared}
    is_guessed = ("meaning", "sigma") in trial.choices.met and (
        right.has("rel") or "softmax" in link.context.words.lower()
    )
    is_bare = all(side.op in ("name", "num") for side in trial.written) and not trial.given
    if not is_transparent(trial) or is_guessed or is_bare or _mixes_indices(trial):
        return False
    if trial.resolver.is_blind and not (is_declared and right.names):
        return False
    if trial.given:
        is_step = link.is_linked and link.role == Role.EQUATION or not link.may_be_new
        return is_step and _may_accuse(trial, link) and names - {"I"} <= add(*trial.given[0]).names
    if any(not fact.is_result and fact.left.base in names for fact in link.context.definitions):
        return False
    if link.role == Role.EQUATION:
        return _multiplies_out(trial) and not link.is_linked
    age = MAX_DISTANCE if link.is_inline and not link.place else MAX_AGE
    is_far = any(f.reach != Reach.PART or link.number - f.origin > age for f in trial.used)
    if is_far or any(fact.is_result for fact in trial.used):
        return False
    if link.role == Role.RESTATEMENT and len(names) < 3:
        return False
    if link.may_be_new:  # no numbers can be put in for arrays of a general size
        return link.role == Role.STEP and has_declared_shapes(trial) and trial.evidence.has_arrays
    return left.names == right.names or left.has(*PENDING) or has_declared_shapes(trial)


def _mixes_indices(trial: Trial) -> bool:
    """Whether a number is written both with an index and without, as y and yᵢ."""
    numbers = [text for (text, _), shape in trial.meanings.shapes.items() if shape == (1, 1)]
    return len(numbers) > len(set(numbers)) or ("sample", "") in trial.choices.met


def _multiplies_out(trial: Trial) -> bool:
    left = trial.written[0]
    is_bracket = left.op in ("pow", "norm", "T", "mul")
    is_bracket &= any(part.has("add", "mul") for part in left.args)
    return is_bracket and trial.left.names == trial.right.names and trial.right.op != "name"


def has_declared_shapes(trial: Trial) -> bool:
    evidence = trial.evidence
    said = (evidence.declared(symbol).sizes for symbol in evidence.leaves if symbol[0] != "I")
    return all(sizes is not None and all(sizes) for sizes in said)


def is_transparent(trial: Trial) -> bool:
    """Whether it has no unknown function, dependence, expectation or set in it."""
    parts = trial.evidence.parts
    ends = (end for part in parts if part.op == "int" for end in part.args[2:])
    return not (
        trial.resolver.hidden
        or any(leaf.op == "call" for leaf in trial.evidence.leaves.values())
        or any(part.op in ("mean", "best", "set", "change") for part in parts)
        or any(end.op != "num" or end.text == "inf" for end in ends)
    )


def is_fault_by_oracle(opinion: Opinion, link: Link) -> bool:
    """Whether the oracle's word alone is enough: every name has its shape declared."""
    if opinion.outcome != "fails" or not opinion.reading or link.may_be_new:
        return False
    left, right = (
        {n.text for n in ex.names_in(side) if not isinstance(n, ex.Index)}
        - {n.text for n in ex.names_in(side) if n.assumed(ex.Trait.SIZE)}
        for side in opinion.reading.pairs[0]
    )
    declared = {text.lstrip("*") for text, _ in link.context.declared}
    return bool(left) and right <= left <= declared


def needs_oracle(trial: Trial) -> bool:
    """A few points with equal sizes can miss a wrong size, or a matrix that is not square."""
    left, right = trial.left, trial.right
    if trial.given or not (left.names or right.names):
        return False
    sizes = {size for said in trial.context.declared.values() for size in said.sizes or ()}
    has_size = bool(sizes & right.names - left.names) and not left.has("sum")
    return has_size or bool(_inverted(right) - _inverted(left))


def has_declared_arrays(trial: Trial) -> bool:
    """Whether it is about arrays whose shapes, or whose functions' shapes, are all declared.

    The oracle's reader may take a document's definitions and differentials in another sense.
    """
    if trial.used or any(side.has("diff") for side in trial.written):
        return False
    context = trial.context
    has_signature = any(_ARROW.search(text) for text in context.declarations)
    has_arrays = any(said.sizes for said in context.declared.values())
    return has_arrays and (has_signature or has_declared_shapes(trial))


def _inverted(term: Term) -> set[Term]:
    powers = (part.args for part in term.walk() if part.op == "pow")
    return {base for base, power in powers if power.op == "neg" and base.base[:1].isupper()}
