"""The oracle's check of lines that are no identities, which `oracle.verify` passes over."""

from collections.abc import Iterable

from symgrad import oracle
from symgrad.errors import VerificationError
from symgrad.expr import Relation


def is_confirmed(claim: Relation, facts: Iterable[Relation]) -> bool:
    """False if the oracle cannot tell. A rule made the claim, so a false one is an error."""
    found = oracle.holds(claim, facts)
    if found.different:
        raise fault(str(claim), found.counterexample or found.reason)
    return found.equal


def confirm(claim: Relation, facts: Iterable[Relation]) -> None:
    if not is_confirmed(claim, facts):
        raise VerificationError(f"The line {claim} could not be checked, so it is withheld.")


def stands(verdict: oracle.Verdict, claim: str) -> bool:
    """The same for a claim in words."""
    if verdict.refuted:
        raise fault(claim, verdict.reason)
    return verdict.outcome == "not refuted"


def fault(claim: str, why: object) -> VerificationError:
    return VerificationError(
        f"The claim that {claim} failed the numeric check, so it is withheld: {why}. "
        "This is a fault in symgrad."
    )
