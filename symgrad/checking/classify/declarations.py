"""Shapes and traits, as symbols or words state them."""

import re
from collections.abc import Iterator
from contextlib import suppress

from symgrad.checking.claims import Declared
from symgrad.checking.segment import Sentence, chains_of, prose
from symgrad.checking.terms import Habits, Term, Unreadable, parses, tokens_of
from symgrad.notation import QUALITY

_MEANINGS = {
    "definite|psd|PSD|SPD|spd|PD|covariance|precision": "symmetric definite",
    "skew|anti": "skew",
    "symmetric": "symmetric",
    "diagonal": "diagonal",
    "invertible|singular|square": "square",
    "ortho|unit": "orthonormal",
    "positive|negative": "positive",
    "binary": "binary",
    "hot": "one-hot",
    "sum|probability": "sums to one",
    "row vector": "row",
}
_SETS = {"0,1": "binary", "1,0": "binary", "-1,1": "sign", "1,-1": "sign", "±1": "sign"}
_DESCRIBED = re.compile(rf"(.+?)\s+(?:(?:is|are|has|have|be)\s+(?:an?\s+)?)?({QUALITY}.*)")
_SIZES = re.compile(r"\(?(\w+)\)?\s*(?:\\times|×|\sx\s|-by-)\s*\(?(\w+)\)?|(\w)x(\w)")
_TWO_VALUES = re.compile(rf"(?:either )?(?:0|{prose.SLOT}) or (?:1|{prose.SLOT})\b")


def of_quality(words: str) -> Declared:
    meaning = next((m for pattern, m in _MEANINGS.items() if re.search(pattern, words)), "")
    traits = frozenset(meaning.split() if "definite" in meaning else filter(None, [meaning]))
    if re.search("matri|rank|columns|rows", words):
        return Declared(("", ""), traits)
    is_scalar = re.search("scalar|number", words)
    return Declared(() if is_scalar else ("",) if "vector" in words else None, traits)


def of_set(text: str) -> Declared | None:
    """What x ∈ this set says of x."""
    try:
        written = "".join(
            t.text.partition("_")[0] or "_" for t in tokens_of(text) if t.text not in "{}"
        )
    except Unreadable:
        return None
    found = re.match(
        r"(?:(RR?|[NZC]|[Rr]eals?|Re)(?:_\++)?|\\?\{?([-+±\d,…\w]+?)\\?\}|([\[(]0,1[\])]))(?:\^(.+?))?(?:_\++)?$",
        written.replace("\\{", "{").replace("\\}", "}"),
    )
    if not found:
        return None
    sizes = re.split(r"[×*]|(?<=\w)x(?=\w)", found[4].strip("()")) if found[4] else []
    trait = _SETS.get((found[2] or "").replace("+", "")) or ("probability" if found[3] else "")
    is_row = sizes[:1] == ["1"] and bool(sizes[1:])
    traits = frozenset(filter(None, [trait, "row" * is_row]))
    return Declared(tuple(size for size in sizes if size != "1"), traits)


def subjects_of(term: Term) -> list[Term]:
    """The names that a declaration is about: each of "a, b"."""
    listed = term.args if term.op == "cols" else (term,)
    return list(listed) if all(part.op == "name" for part in listed) else []


def in_formula(text: str, habits: Habits) -> list[tuple[Term, Declared]]:
    """Of a formula that ends in words, such as "A symmetric"."""
    if found := _DESCRIBED.fullmatch(text):
        with suppress(Unreadable):
            subjects = subjects_of(parses(found[1].replace(" and ", ","), habits).usual)
            return [(s, of_quality(q)) for s in subjects for q in re.findall(QUALITY, found[2])]
    return []


def named_in(sentence: Sentence, habits: Habits) -> list[list[tuple[Term, str]]]:
    """For each formula of a sentence, the names with which it starts, and how each is written."""
    found: list[list[tuple[Term, str]]] = []
    for formula in sentence.formulas:
        found.append([])
        for chain in chains_of([formula])[:1]:
            with suppress(Unreadable):
                text = chain.sides[0].text
                term = parses(text, habits).usual
                subjects = subjects_of(term.args[0] if term.op == "T" else term)
                found[-1] += zip(
                    subjects, text.split(",") if subjects[1:] else [text], strict=False
                )
    return found


def in_words(
    sentence: Sentence, named: list[list[tuple[Term, str]]]
) -> Iterator[tuple[Term, Declared, str]]:
    """Each name that a sentence describes, what it says, and the same in the notation."""
    sizes = [_SIZES.fullmatch(formula.text.strip()) for formula in sentence.formulas]
    capitals = [
        n for n, some in enumerate(named) if some[:1] and some[0][0].base.isupper() and not sizes[n]
    ]
    for quality in prose.qualities(sentence, [bool(size) for size in sizes]):
        said, subjects = of_quality(quality.words), quality.subjects
        if not subjects and len(capitals) == 1 and said.traits & {"symmetric", "diagonal"}:
            subjects = capitals
        for number in subjects:
            near = next(filter(None, sizes[max(number - 1, 0) : number + 2]), None)
            for term, text in named[number]:
                if quality.denied:
                    yield term, Declared(None, frozenset(f"not {t}" for t in said.traits)), ""
                    continue
                if near and said.sizes == ("", ""):
                    rows, columns = filter(None, near.groups())
                    yield term, Declared((rows, columns)), f"{text} in R^({rows} x {columns})"
                yield term, said, f"{text} is {quality.words}"
    for number, after in enumerate(sentence.words.split(prose.SLOT, len(named))[1:]):
        rest = prose.SLOT.join([after, *sentence.words.split(prose.SLOT)[number + 2 :]])
        if re.match(rf" (?:is|are|be) {_TWO_VALUES.pattern}", rest + " "):
            yield from ((term, of_quality("binary"), f"{t} is binary") for term, t in named[number])
