"""Proof-reading a whole document: the stages after scanning, one after another."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from symgrad.checking.claims import Context, Link, Role
from symgrad.checking.classify import links_of
from symgrad.checking.explain import Outcome, final_answers, outcomes_of
from symgrad.checking.findings import Finding, Hint, Proofreading
from symgrad.checking.judge import typed_formulas
from symgrad.checking.scan import Passage
from symgrad.checking.segment import Problem, Sentence, problems_in
from symgrad.errors import NotationError
from symgrad.expr import Node
from symgrad.notation import parse

MAX_HINTS = 5
_LAYOUT = re.compile(r"\s*(?:numerator|denominator)[- ]layout\s*")


def check_document(
    passages: Sequence[Passage], let: Iterable[str] = (), problem: Sequence[Passage] | None = None
) -> Proofreading:
    """Judge every relation. `problem` is a statement whose names and cost are in scope."""
    declarations = [let] if isinstance(let, str) else list(let)
    given = [*map(_declared, declarations), *problems_in(problem or ())]
    links = links_of(given, problems_in(passages))
    stated = [link for link in links if link.is_given and link.side.line]
    if problem is not None and not any(
        link.role in (Role.DEFINITION, Role.DECLARATION) for link in stated
    ):
        raise NotationError("The problem's statement defines no function. Write f(x) = … in it.")
    texts = tuple(text for text in declarations if not _LAYOUT.fullmatch(text))
    links = [
        replace(link, context=replace(link.context, declarations=texts + link.context.declarations))
        for link in links
    ]
    outcomes = outcomes_of(links)
    findings = [outcome.finding for outcome in outcomes if not outcome.link.is_given]
    return Proofreading(
        tuple(finding for finding in findings if finding.status != "no claim"),
        tuple(final_answers(outcomes)),
        *_costs(links),
        passed_over=tuple(finding for finding in findings if finding.status == "no claim"),
        hints=_hints(outcomes),
        assumptions=_brought_in(outcomes),
    )


def _declared(text: str) -> Problem:
    if _LAYOUT.fullmatch(text):
        return Problem(items=[Sentence(text)])
    for statement in parse(text):
        if statement.op not in ("relation", "described", "range") and not statement.args[1:]:
            raise statement.error("This declares nothing. Write, say, x in R^n or A symmetric.")
    formulas = [
        Passage("inline", part.strip(), 0) for part in re.split(r"[;\n](?![^\[(]*[\])])", text)
    ]
    return problems_in(
        [
            p
            for formula in formulas
            for p in (Passage("prose", "Suppose", 0), formula, Passage("prose", ".", 0))
        ]
    )[0]


def _hints(outcomes: Sequence[Outcome]) -> tuple[Hint, ...]:
    unsettled = (o for o in outcomes if o.finding.status in ("doubtful", "not checked"))
    counts = Counter(outcome.wish for outcome in unsettled if outcome.wish)
    return tuple(Hint(*pair) for pair in counts.most_common(MAX_HINTS))


def _brought_in(outcomes: Sequence[Outcome]) -> tuple[Finding, ...]:
    """The writer's own assumptions and special values that a line needed in order to hold."""
    used = {
        fact.origin
        for outcome in outcomes
        if outcome.trial and outcome.link.role == Role.STEP and outcome.trial.written[1].names
        for fact in outcome.trial.used
        if not fact.is_result and (fact in outcome.link.context.assumptions or not fact.right.names)
    }
    found = (outcomes[number] for number in sorted(used) if number >= 0)
    return tuple(o.finding for o in found if not o.link.is_given and o.finding.status == "no claim")


def _costs(links: Sequence[Link]) -> tuple[Node | None, Node | None]:
    """The document's own cost and the problem's, in the same names."""
    functions = [link for link in links if link.defines and link.defines.left.op == "call"]
    stated = next((link for link in reversed(functions) if link.is_given and link.side.line), None)
    if stated is None or stated.defines is None:
        return None, None
    own = [link.defines for link in functions if not link.is_given and link.defines]
    first = next(
        (fact for fact in own if fact.left.base == stated.defines.left.base),
        own[-1] if own else None,
    )
    context = next((link.context for link in reversed(links) if link.claim), Context())
    nodes = typed_formulas([(first or stated.defines).texts[1], stated.defines.texts[1]], context)
    return (nodes[0] if first else None, nodes[1]) if nodes else (None, None)
