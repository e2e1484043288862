"""From the texts of a fit to its `Model`."""

from dataclasses import dataclass
from functools import lru_cache

from symgrad.errors import DataError, SymgradError
from symgrad.expr import ONE, Name, Node, Relation, names_in, substitute
from symgrad.fitting.column_names import require_few
from symgrad.fitting.losses import linked, loss_formula, named_loss, read_scalar, scalar_model
from symgrad.fitting.model import Model


@dataclass(frozen=True)
class ModelStatement:
    """A model's statement, with its names sorted."""

    statement: Relation
    parameters: tuple[Name, ...]
    columns: tuple[str, ...]


@lru_cache(maxsize=256)
def read_statement(text: str, columns: tuple[str, ...]) -> ModelStatement:
    statement = scalar_model(text, columns)
    parameters = tuple(name for name in names_in(statement) if name.text not in columns)
    require_few(len(parameters))
    return ModelStatement(statement, parameters, columns)


@lru_cache(maxsize=256)
def build_model(
    reading: ModelStatement,
    loss: str,
    delta: Node,
    weights: str | None,
    fixed: tuple[tuple[Name, Node], ...],
) -> Model:
    """Without a penalty, which may depend on the range of the data."""
    parameters = tuple(name for name in reading.parameters if name not in dict(fixed))
    if not parameters:
        raise SymgradError(
            "The model has no parameter left to fit: every name in it is a column or is fixed."
        )
    statement = substitute(reading.statement, dict(fixed))
    kind = named_loss(loss)
    observed, mean, predictor = linked(statement, kind.link, parameters)
    weight = ONE if weights is None else read_scalar(weights, reading.columns)
    if strange := [name.text for name in names_in(weight) if name.text not in reading.columns]:
        raise DataError(f"The weights must be a formula in columns, and {strange[0]} is not one.")
    known = {name.text: name for name in names_in(statement, weight)}
    available = [known.get(text) or Name(text) for text in reading.columns]
    text = kind.formula if predictor is mean else kind.linked
    formula = loss_formula(text, observed, delta, available)
    used = set(names_in(statement, weight, formula))
    columns = tuple(name for name in available if name in used)
    return Model(parameters, columns, observed, mean, predictor, formula, kind.errors, weight)


def read_penalty(text: str, reading: ModelStatement, fixed: dict[Name, Node]) -> Node:
    """A regulariser that the user wrote."""
    known = {name.text: fixed.get(name, name) for name in reading.parameters}
    formula = read_scalar(text, tuple(known))
    names = names_in(formula)
    if not names or any(name.text not in known for name in names):
        raise SymgradError(
            f"The regulariser {text!r} is not understood. Choose from ridge, lasso and "
            f"smoothness, or write a formula in the parameters, {', '.join(known)}."
        )
    return substitute(formula, {name: known[name.text] for name in names})
