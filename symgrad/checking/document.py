"""Proof-reading a whole document: its sentences and displays, in order."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from symgrad.checking import prose
from symgrad.checking.chains import Chain, chains_of
from symgrad.checking.described_names import read_words
from symgrad.checking.document_context import DocumentContext
from symgrad.checking.findings import Answer, Finding, Proofreading
from symgrad.checking.links import Follower
from symgrad.checking.open_chain import Cue
from symgrad.checking.prose import Sentence
from symgrad.checking.readings import Reader, Reading
from symgrad.checking.scan import Passage
from symgrad.errors import NotationError, SymgradError
from symgrad.expr import Node, Prose, Relation, equation
from symgrad.notation import Defined, Syntax, parse


def check_document(
    passages: Sequence[Passage], let: Iterable[str] = (), problem: Sequence[Passage] | None = None
) -> Proofreading:
    """Judge every relation. `problem` is a statement whose names and cost are in scope."""
    maths = [p for p in (*(problem or ()), *passages) if p.kind in ("inline", "display")]
    is_latex = any("\\" in passage.text for passage in maths)
    document = _Document(DocumentContext("letters" if is_latex else "mixed"))
    document.take_as_given([let] if isinstance(let, str) else let)
    stated = document.read_problem(problem) if problem is not None else None
    document.read(passages)
    return document.result(stated)


class _Document:
    def __init__(self, knowledge: DocumentContext) -> None:
        self.knowledge = knowledge
        self.follower = Follower(knowledge)
        self.done: set[Passage] = set()  # inline formulas that were read ahead of their display

    def take_as_given(self, declarations: Iterable[str]) -> None:
        knowledge = self.knowledge
        vocabulary = replace(knowledge.vocabulary, spelling="mixed", differentials=False)
        for statement in (s for text in declarations for s in parse(text, vocabulary)):
            if knowledge.is_declaration(statement):
                knowledge.declare(statement)
            elif statement.op != "relation":
                raise statement.error("This declares nothing. Write, say, x in R^n or A symmetric.")
            elif statement.text == "=" and (found := knowledge.definition_in(*statement.args)):
                knowledge.define(found)
            else:
                for left, sign, right in zip(
                    statement.args, statement.text.split(), statement.args[1:], strict=False
                ):
                    knowledge.assume((left, sign, right), passing=False)
        knowledge.sections.clear()

    def read_problem(self, passages: Sequence[Passage]) -> Defined | None:
        knowledge = self.knowledge
        self.read(passages)
        if not (knowledge.scope.defined or knowledge.scope.declared):
            raise NotationError(
                "The problem's statement defines no function. Write f(x) = … in it."
            )
        knowledge.end_case()
        knowledge.fixed = {*knowledge.scope.declared, *knowledge.scope.defined}
        knowledge.sections.clear()
        self.follower = Follower(knowledge)
        return knowledge.scope.defined.get(knowledge.scope.subject)

    def read(self, passages: Sequence[Passage]) -> None:
        for passage in passages:
            if passage.problem and passage.kind in ("prose", "heading"):
                self.give_up(passage, passage.line, passage.text, passage.problem)
        parts = list(_parts(passages))
        for n in range(1, len(parts) - 1):  # a display, "where", and a display that defines
            before, word, after = parts[n - 1 : n + 2]
            is_where = isinstance(word, Sentence) and word.words.strip(",: ") == "where"
            if is_where and isinstance(before, list) and isinstance(after, list):
                parts[n - 1 : n + 2] = word, after, before
        words = ""
        for part, following in zip(parts, [*parts[1:], None], strict=False):
            if isinstance(part, Sentence):
                if prose.opens_item(part.words):
                    self.start_section(is_new_problem=True)
                self.read_sentence(part)
                words = part.lead
            elif isinstance(part, Passage):
                self.start_section(prose.starts_problem(part.text))
                self.follower.thread, words = None, part.text
            else:
                chains = chains_of(part)
                if isinstance(following, Sentence):
                    self.read_ahead(chains, following)
                self.read_display(chains, words)
                words = ""

    def start_section(self, is_new_problem: bool) -> None:
        self.knowledge.start_section(is_new_problem)
        if is_new_problem:
            self.follower.equations.posed.clear()

    def read_ahead(self, chains: list[Chain], sentence: Sentence) -> None:
        """The words after a display may qualify it, or finish its last statement."""
        if sentence.is_afterthought:
            self.read_sentence(sentence, ahead=True)
        elif chains and sentence.is_predicate:
            last = [chains[-1], *chains[-1].conditions][-1]
            subject = replace(last.sides[0].passage, kind="inline", text=last.text)
            whole = Sentence(f"{prose.SLOT} {sentence.words}", (subject, *sentence.formulas))
            read_words(self.knowledge, whole)

    def read_sentence(self, sentence: Sentence, ahead: bool = False) -> None:
        """Its declarations first, then its words, then its other formulas."""
        knowledge, others = self.knowledge, []
        is_case = sentence.formulas and prose.is_passing(sentence.words)
        if (is_case and not sentence.is_afterthought) or prose.ends_case(sentence.words):
            knowledge.end_case()
        for number, formula in enumerate(sentence.formulas):
            cue = Cue(sentence.before(number), inline=True, is_condition=ahead)
            for chain in () if formula in self.done else chains_of([formula]):
                if not self.declares(chain, cue):
                    others.append((formula, chain, cue))
        read_words(knowledge, sentence)
        self.follower.counts_from_zero |= prose.counts_from_zero(sentence)
        others.sort(key=lambda other: not _is_defined_late(sentence, *other))
        for formula, chain, cue in others:
            if not (ahead and prose.has_derivative(chain.sides[0].text)):
                self.follow(chain, cue)
                self.done |= {formula} if ahead else set()

    def read_display(self, chains: list[Chain], words: str) -> None:
        for number, chain in enumerate(chains):
            cue = Cue(f"{words} {chain.remark}", same_display=number > 0)
            if number and not prose.seeks_stationary(words):
                cue = replace(cue, words=chain.remark if not prose.introduces(words) else cue.words)
            if chain.remark and not chain.conditions:
                self.read_remark(chain)
            if not self.declares(chain, cue):
                self.follow(chain, cue)

    def read_remark(self, chain: Chain) -> None:
        """Words such as "assuming $A$ is symmetric" declare, but their formulas claim nothing."""
        row, pieces = chain.sides[0].passage, chain.remark.split("$")
        passages = [
            replace(row, kind="inline" if n % 2 else "prose", text=text)
            for n, text in enumerate(pieces)
        ]
        for sentence in prose.sentences(passages):
            read_words(self.knowledge, sentence)

    def declares(self, chain: Chain, cue: Cue) -> bool:
        knowledge = self.knowledge
        statements = [] if chain.sides[0].sign else knowledge.statements(chain.text)
        if chain.implied or not statements or not all(map(knowledge.is_declaration, statements)):
            return False
        conditions = [
            s for condition in chain.conditions for s in knowledge.statements(condition.text)
        ]
        passing = prose.is_case(cue.words)
        for statement in [*filter(knowledge.is_declaration, conditions), *statements]:
            try:
                knowledge.declare(statement, passing)
            except SymgradError:
                return False
        return True

    def follow(self, chain: Chain, cue: Cue) -> None:
        for condition in chain.conditions:
            inner = Cue(cue.words, inline=True, is_condition=True)
            if not (
                self.declares(condition, inner) or prose.has_derivative(condition.sides[0].text)
            ):
                self.follow(condition, inner)
        try:
            self.follower.follow(chain, cue)
        except (SymgradError, RecursionError) as error:
            side = chain.sides[-1]
            self.give_up(side.passage, side.line, chain.text, str(error).partition("\n")[0])

    def give_up(self, passage: Passage, line: int, source: str, reason: str) -> None:
        finding = Finding("not checked", line, source, passage.file, passage.cell)
        self.follower.ledger.findings.append(replace(finding, message=Prose("{}", reason)))
        self.follower.thread = None

    def result(self, stated: Defined | None) -> Proofreading:
        """With a problem's statement, the final answer is judged against the stated cost."""
        scope, forms = self.knowledge.scope, self.follower.definer.own_forms
        own = forms.get(stated.text if stated else "") or forms.get(scope.subject)
        if stated:
            for label in {stated.text, scope.subject} - {""}:
                scope.defined[label] = replace(stated, text=label)
        findings = tuple(self.follower.ledger.findings)
        answer, right = self.answer()
        answers = (Answer("", 0, str(answer), right),) if self.follower.ledger.answer else ()
        return Proofreading(findings, answers, *self.costs(own, stated.body if stated else None))

    def answer(self) -> tuple[Relation | None, bool | None]:
        judge, claim = self.follower.judge, self.follower.ledger.answer
        if claim is None:
            return None, None
        outcome = judge.decide(claim)
        is_right = {"holds": True, "wrong": False}.get(outcome.status)
        if is_right is False and judge.strangers(claim, outcome):
            is_right = None
        fits = outcome.reading and outcome.reading.fits
        return equation(*outcome.reading.pairs[0]) if outcome.reading and fits else None, is_right

    def costs(self, own: Syntax | None, stated: Syntax | None) -> tuple[Node | None, Node | None]:
        """The document's cost and the problem's, in the same names."""
        bodies = [body for body in (own, stated) if body]
        with suppress(SymgradError):
            for body in bodies[-1:]:
                for reading in Reader(self.knowledge.scope, body).readings([(bodies[0], body)]):
                    if isinstance(reading, Reading):
                        first, second = reading.pairs[0]
                        return first if own else None, second if stated else None
        return None, None


def _is_defined_late(sentence: Sentence, formula: Passage, chain: Chain, cue: Cue) -> bool:
    """Whether it defines, after "where", a function that the rest of the sentence uses."""
    label, bracket, _ = chain.sides[0].text.partition("(")
    is_late = cue.is_condition or " where " in cue.words
    others = (other.text for other in sentence.formulas if other is not formula)
    is_used = any(label + bracket in text.lstrip()[1:] for text in others)
    return bool(bracket) and is_late and is_used and not prose.has_derivative(label)


def _parts(passages: Sequence[Passage]) -> Iterator[Sentence | Passage | list[Passage]]:
    """Sentences, headings, and the rows of each display."""

    def run(passage: Passage) -> tuple[str, int]:
        if passage.kind == "display":
            return "display", passage.block
        return "heading" if passage.kind == "heading" else "text", passage.cell or 0

    for (kind, _), group in groupby(passages, run):
        run_of = list(group)
        if kind == "display":
            yield run_of
        else:
            yield from run_of if kind == "heading" else prose.sentences(run_of)
