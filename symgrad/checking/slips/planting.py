"""Making slips on purpose: for "find the mistake" exercises, and to explain a wrong function."""

from collections.abc import Iterable, Iterator
from itertools import islice
from random import Random

from symgrad.checking.slips import edits
from symgrad.checking.slips.edits import Edited, Kind, Table
from symgrad.checking.slips.reference import Reference
from symgrad.expr import Node, Relation
from symgrad.oracle import compare

_SLIPS: Table = [
    ("sign", edits.flip_sign),
    ("transpose", edits.transpose_part),
    ("order", edits.reorder),
    ("factor", edits.rescale_by_two),
    ("index", edits.swap_index),
    ("dropped", edits.remove_term),
]
MAX_TRIES = 20  # of each kind


def slipped_forms(node: Node) -> Iterator[Edited]:
    """What one slip can make of a right gradient."""
    repairs = [row for row in edits.REPAIRS if row[1] is not edits.restore_term]
    guesses = edits.edited(
        node,
        Reference(node),
        [*repairs, *edits.LOST_FACTORS, *edits.LOST_TERMS, *edits.LAST_RESORTS],
    )
    return (guess for guess in guesses if guess.formula.free <= node.free)


def plant_slip(node: Node, seed: int, facts: Iterable[Relation] = ()) -> tuple[Node, Kind] | None:
    """The formula with one slip that keeps its shape and changes its value, and the slip's kind."""
    random, facts = Random(seed), list(facts)
    for row in random.sample(_SLIPS, len(_SLIPS)):
        guesses = list(islice(edits.edited(node, Reference(node), [row]), MAX_TRIES))
        for slipped, kind, *_ in random.sample(guesses, len(guesses)):
            fits = slipped.shape == node.shape and slipped.free <= node.free
            if fits and compare(node, slipped, facts).different:
                return slipped, kind
    return None
