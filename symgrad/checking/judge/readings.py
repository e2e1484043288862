"""The search for a reading under which a claim holds, from the most local to the least."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from symgrad.checking.claims import Claim, Context, Fact, Reach, Role
from symgrad.checking.judge import controls
from symgrad.checking.judge.arithmetic import Misfit
from symgrad.checking.judge.evaluation import Budget, OutOfWork
from symgrad.checking.judge.substitution import label_of
from symgrad.checking.judge.trial import Trial
from symgrad.checking.terms import Choices, Key, Term, Unreadable, add, name, number

WORK = 50_000  # operations for one relation
_MARKS = set("star hat ML MLE mle MAP OLS ols LS ls WLS GLS lin LIN opt min best ridge".split())
_CONSTANTS = ("const", "constant", "C", "c", "Const")

# How the evaluation of a formula that makes no sense can end.
FAILURES = (
    Unreadable,
    Misfit,
    OutOfWork,
    ArithmeticError,
    ValueError,
    TypeError,
    LookupError,
    RecursionError,
)

Wanted = Callable[[Fact], bool]


@dataclass
class Judgement:
    passed: Trial | None = None
    failed: list[Trial] = field(default_factory=list)  # the most natural first
    as_scalars: Trial | None = None  # it passes only if its arrays are numbers
    reason: str = ""  # why the most natural reading gave no answer
    is_empty: bool = False  # it passed somewhere, but so would a false claim
    is_complete: bool = True  # every reading was tried


def is_marked(term: Term) -> bool:
    """Whether it is like x*, θ̂ or w_MLE, a value of its letter."""
    return term.op == "name" and not _MARKS.isdisjoint(term.base.split("_")[1:])


def distance(trial: Trial, role: Role) -> tuple[int, ...]:
    """The reading that was meant is likely to have the same names on both sides."""
    sources = [side for pair in trial.given for side in pair] or [trial.left]
    own = trial.right.names | (trial.left.names if trial.given else set())
    apart = len({t.lower() for side in sources for t in side.names} ^ {t.lower() for t in own})
    is_other = bool(trial.given) and role not in (Role.SOLUTION, Role.EQUATION)
    is_stale = any(fact.reach == Reach.EARLIER_PROBLEM for fact in trial.used)
    return (
        bool(trial.strangers),
        is_other,
        trial.resolver.is_blind,
        is_stale,
        apart,
        len(trial.used),
    )


def judge(claim: Claim, context: Context, role: Role) -> Judgement:
    search = _Search(claim, context, role)
    try:
        search.run()
    except OutOfWork:
        search.found.is_complete = False
        search.found.reason = search.found.reason or "it takes too much work"
    except FAILURES:
        return Judgement(reason="I cannot work it out", is_complete=False)
    return search.found


class _Search:
    def __init__(self, claim: Claim, context: Context, role: Role) -> None:
        self.claim, self.context, self.role = claim, context, role
        self.found, self.budget = Judgement(), Budget(WORK)
        self.seen: set[object] = set()
        self.strain: int | None = None  # of the reading from which others are derived

    def run(self) -> None:
        usual = self.claim.left.usual, self.claim.right.usual
        starts = []
        for premises, wanted in self._grounds():
            trial = self._tried(usual, premises, wanted, {})
            if (
                trial
                and trial.is_oblong
                and trial not in self.found.failed
                and not self.found.passed
            ):
                self._tried(usual, premises, wanted, {("square", ""): 1})
            if self.found.passed:
                return
            starts += [trial] if trial else []
        if self.role == Role.POSED:
            return
        starts.sort(key=lambda trial: distance(trial, self.role))
        self.strain = min((t.strain for t in self.found.failed if not t.strangers), default=None)
        if self.role not in (Role.SOLUTION, Role.EQUATION):
            starts = [
                trial
                for trial in starts
                if all(f in self.context.assumptions for f in trial.premises)
            ]
        best: list[Trial | None] = [*starts[:1], *(t for t in starts[1:2] if not t.strangers)]
        for start in best or [None]:
            for sides, taken in self._changes(start):
                self._tried(
                    sides,
                    start.premises if start else (),
                    start.wanted if start else _is_case,
                    taken,
                )
                if self.found.passed:
                    return

    def _grounds(self) -> Iterator[tuple[tuple[Fact, ...], Wanted]]:
        """What a reading may draw on: first nothing, then definitions, then equations."""
        levels: list[Wanted] = [
            _is_case,
            self._needed(_is_general),
            self._needed(_is_symbolic),
            _is_general,
            self._is_direct,
            self._is_subject,
            _is_symbolic,
            _is_stated,
            lambda _: True,
        ]
        if self.role != Role.SOLUTION:
            yield from (((), wanted) for wanted in levels)
        if self.role == Role.POSED:
            return
        own = self.claim.left.usual.letter if self.role == Role.SOLUTION else None
        for premises in self._premises():
            for level in (_is_case, self._is_subject, _is_general, _is_symbolic, _is_stated):
                yield premises, lambda fact, level=level: level(fact) and fact.left.letter != own  # type: ignore[misc]

    def _is_subject(self, fact: Fact) -> bool:
        """The last form of each function and derivative, with all other names as they stand."""
        return _is_case(fact) or fact.left.op in ("call", "deriv") and bool(fact.right.names)

    def _is_direct(self, fact: Fact) -> bool:
        """A partial derivative holds fixed the names within a definition."""
        heads = {part.args[0].base for part in self.claim.head.walk() if part.op == "deriv"}
        variables = {
            t for part in self.claim.head.walk() if part.op == "deriv" for t in part.args[1].names
        }
        variables = variables or {variable.base for variable in self.context.variables}
        return (
            _is_case(fact)
            or _is_general(fact)
            and fact.left.base in heads
            and bool(variables & fact.right.names)
        )

    def _needed(self, is_usable: Wanted) -> Wanted:
        """The definitions of the names that only one side has, and so on from those."""
        sides = [set(side.usual.names) for side in (self.claim.left, self.claim.right)]
        chosen: dict[str, Fact] = {}
        rivals = defaultdict(list)
        for fact in filter(is_usable, self.context.definitions):
            rivals[fact.left.base].append(fact)
        while odd := sorted((sides[0] ^ sides[1]) & rivals.keys() - chosen.keys()):
            base = min(
                odd, key=lambda text: (text not in sides[0], rivals[text][0].left.op != "call")
            )
            other, facts = sides[base in sides[0]], rivals[base]
            facts = [fact for fact in facts if fact.reach <= max(facts[0].reach, Reach.PROBLEM)]
            chosen[base] = max(facts, key=lambda fact: len(fact.right.names & other))
            sides = [
                side - {base} | chosen[base].right.names if base in side else side for side in sides
            ]
        return lambda fact: fact.is_case or chosen.get(fact.left.base) is fact

    def _premises(self) -> Iterator[tuple[Fact, ...]]:
        context, names = self.context, self.claim.names
        letters = {text.partition("_")[0].lower() for text in names}
        reached = names.union(*(fact.names for fact in context.definitions))

        def touches(fact: Fact) -> bool:
            return fact.left.has("deriv") or any(
                t.partition("_")[0].lower() in letters for t in fact.names
            )

        assumed = [
            f
            for f in context.assumptions
            if f.sign == "=" and len(f.names - reached - {"I", "1"}) < 2
        ]
        equations = list(filter(touches, context.equations))
        stated = [fact for fact in equations if not fact.is_result]
        implied = [fact for fact in equations if fact.is_result]
        true = [fact for fact in implied if fact.origin < 0]
        if self.role in (Role.SOLUTION, Role.EQUATION):
            groups = [
                *([f] for f in stated[:3] + implied + assumed[:2]),
                true,
                stated[:2],
                stated[:4],
                stated[:1] + assumed,
            ]
        else:
            near = [
                fact
                for fact in stated[:3]
                if fact.names - {"I"} <= names and fact.left.op != "deriv"
            ]
            near += [
                fact
                for fact in stated[:2]
                if any(map(is_marked, self.claim.left.usual.walk())) and fact not in near
            ]
            groups = [*([fact] for fact in assumed[:3] + near), assumed]
        yield from dict.fromkeys(map(tuple, filter(None, groups)))

    def _changes(self, start: Trial | None) -> Iterator[tuple[tuple[Term, Term], dict[Key, int]]]:
        """Each other parse, each other meaning, and then the likeliest pairs of them."""
        left, right = self.claim.left, self.claim.right
        usual = left.usual, right.usual
        parses = []
        for change in {**right.others, **left.others}:
            mine, theirs = left.others.get(change), right.others.get(change)
            pairs = [(mine or usual[0], theirs or usual[1]), (usual[0], theirs), (mine, usual[1])]
            parses += [(a, b) for a, b in pairs if a and b]
        parses = list(dict.fromkeys(parses))
        meanings = [{key: option} for key, option in start.choices.others()] if start else []
        if start and start.strangers:
            meanings = [
                taken
                for taken in meanings
                if next(iter(taken))[0] in ("use", "delta", "unit", "e", "pi", "meaning", "sample")
            ]
        yield from ((usual, taken) for taken in meanings)
        yield from ((sides, {}) for sides in parses)
        shaping = [t for t in meanings if next(iter(t))[0] in ("layout", "lax", "shapes", "dot")]
        yield from (
            (usual, a | b)
            for n, a in enumerate(shaping)
            for b in shaping[:n]
            if a.keys() != b.keys()
        )

    def _tried(
        self,
        sides: tuple[Term, Term],
        premises: tuple[Fact, ...],
        wanted: Wanted,
        taken: Mapping[Key, int],
    ) -> Trial | None:
        found, choices, trial = self.found, Choices(taken), None
        is_as_parsed = sides == (self.claim.left.usual, self.claim.right.usual)
        try:
            sides = self._exact(self._of_one_sample(sides, choices), choices)
            sides, premises = _unmarked(sides, premises, self.context, choices)
            trial = Trial(sides, premises, self.context, choices, wanted, self.budget)
            trial.is_as_parsed = is_as_parsed
            key = (
                *trial.terms,
                frozenset(taken.items()) if not any(k[0] == "use" for k in taken) else frozenset(),
            )
            if key in self.seen:
                return None
            self.seen.add(key)
            is_hopeless = len(trial.strangers) > (not premises) and (
                taken or premises or found.failed
            )
            agrees = False if is_hopeless else controls.passes(trial, self.claim.sign)
        except (Unreadable, Misfit, RecursionError) as error:
            found.reason = (
                found.reason or str(error) or "I find no shapes under which its parts fit"
            )
            return trial
        if agrees is None:
            found.reason = found.reason or "it has no value at any point that I tried"
        elif not agrees:
            found.failed.append(trial)
        elif controls.is_empty(trial) or controls.rests_on_number(trial):
            found.is_empty = True
        elif self.strain is not None and trial.strain > self.strain:
            found.as_scalars = found.as_scalars or trial
        else:
            found.passed = trial
        return trial

    def _of_one_sample(self, sides: tuple[Term, Term], choices: Choices) -> tuple[Term, Term]:
        """Writers drop the i of x⁽ⁱ⁾ from one line to the next."""
        terms = [*sides, *(fact.right for fact in self.context.definitions)]
        names = {part for term in terms for part in term.walk() if part.op == "name"}
        first = name("i")
        is_mixed = any(n.args[:1] == (first,) and n.with_args(*n.args[1:]) in names for n in names)
        if (
            not is_mixed
            or any(side.has("sum", "prod") for side in sides)
            or not choices.pick("sample")
        ):
            return sides
        return sides[0].without_index(first), sides[1].without_index(first)

    def _exact(self, sides: tuple[Term, Term], choices: Choices) -> tuple[Term, Term]:
        """The exact claim behind "+ const", "+ o(‖h‖)" and "±"."""
        if sides[0].op == sides[1].op == "best" and sides[0].text.startswith("arg"):
            return sides[0], sides[1].replaced({name(text): number(0) for text in _CONSTANTS[:2]})
        if sides[1].op == "±":
            return Term("pow", "", (sides[0], number(2))), Term(
                "pow", "", (sides[1].args[0], number(2))
            )
        terms = [list(side.args) if side.op == "add" else [side] for side in sides]
        last = [some[-1] if some[1:] else number(0) for some in terms]
        if small := next(filter(None, map(_small_name, last)), None):
            left, right = (add(*(t for t in some if not _small_name(t))) for some in terms)
            return Term("tangent", "", (left, small)), Term("tangent", "", (right, small))
        is_constant = [
            t.base in _CONSTANTS[:2]
            or t.base in _CONSTANTS
            and t.base not in add(*some[:-1], other).names
            and not any(
                f.left.base == t.base or t.base in f.right.names for f in self.context.definitions
            )
            for t, some, other in zip(last, terms, sides[::-1], strict=True)
        ]
        if not (
            any(is_constant)
            or self.claim.is_loose
            and not sides[0].has("deriv")
            or self.claim.sign == "∝"
        ):
            return sides
        letters = [variable.letter for variable in self.context.variables]
        shared = sorted({name(text).letter for text in sides[0].names & sides[1].names})
        varied = choices.one_of("varied", "", " ".join(letters or shared), *(letters or shared[:4]))
        left, right = (
            Term("change", varied, (add(*some[: len(some) - drop]),))
            for some, drop in zip(terms, is_constant, strict=True)
        )
        return left, right


def _small_name(term: Term) -> Term | None:
    """The h of o(‖h‖) or O(‖h‖²)."""
    is_remainder = term.op in ("call", "mul") and len(term.args) == 2 and term.args[0].letter == "o"
    inside = [part for part in term.args[1].walk() if part.op == "name"] if is_remainder else []
    return inside[0] if len(inside) == 1 else None


def _is_case(fact: Fact) -> bool:
    return fact.is_case and not fact.is_result and fact.left.base in "ijkl"


def _is_general(fact: Fact) -> bool:
    return _is_case(fact) or not fact.is_result and bool(fact.right.names - set("ijk"))


def _is_symbolic(fact: Fact) -> bool:
    """Also what the document has worked out."""
    return _is_case(fact) or bool(fact.right.names) or label_of(fact.left).text[:1] == "∂"


def _is_stated(fact: Fact) -> bool:
    """Also numbers."""
    return not fact.is_result or fact.left.op == "name" and not fact.right.names


def _unmarked(
    sides: tuple[Term, Term], premises: tuple[Fact, ...], context: Context, choices: Choices
) -> tuple[tuple[Term, Term], tuple[Fact, ...]]:
    """In an equation, x* and x̂ are the x that is solved for."""
    if not premises:
        return sides, premises
    terms = [*sides, *(side for fact in premises for side in (fact.left, fact.right))]
    letters = {variable.letter for variable in context.variables} | {sides[0].letter}
    letters |= {text.lower() for text in add(*terms[2:]).names ^ add(*sides).names}

    def bare(term: Term) -> Term:
        term = term.mapped(bare)
        if not is_marked(term) or term.letter not in letters:
            return term
        kept = [label for label in term.text.split("_") if label not in (*_MARKS, "lambda")]
        return term._replace(text="_".join(kept) or term.text.partition("_")[0])

    if not any(is_marked(part) for term in terms for part in term.walk()) or choices.pick("marks"):
        return sides, premises
    changed = tuple(
        replace(fact, left=bare(fact.left), right=bare(fact.right)) for fact in premises
    )
    return (bare(sides[0]), bare(sides[1])), changed
