"""What a page says of a model that is linear in its parameters."""

import numpy as np

from symgrad.expr import Blocks, Name, Prose, Relation, Times, equation, fresh_text, letters_in
from symgrad.render.page import Page, Paragraph, Stated
from symgrad.results.numbers import exactly, is_short, rounded
from symgrad.solvers.regression import Regression
from symgrad.solvers.run import Run

_SHOWN_FEATURES = 12
_SHOWN_EQUATIONS = 6
_SHOWN_ROWS = 10


def linear_form(regression: Regression, run: Run, digits: int | None) -> Page:
    """φ(x); and if they are small, the design matrix and the normal equations in numbers."""
    if not (features := features_of(regression)):
        return []
    page: Page = [Paragraph(features)]
    if system := normal_equations(regression, run, digits):
        curve = regression.model.curve
        if regression.rows <= _SHOWN_ROWS:
            design = rounded(np.transpose([*map(regression.evaluate, curve.slopes)]), digits or 6)
            label = Name(_free_letter(regression, "A", "Phi", "X"), design.shape)
            page.append(Stated("Design matrix", [equation(label, design)]))
        page.append(Stated("Normal equations", [system]))
    return page


def features_of(regression: Regression) -> Prose | None:
    model = regression.model
    if model.curve.nonlinear or not 1 < len(model.parameters) <= _SHOWN_FEATURES:
        return None
    return Prose(
        "{} is linear in the parameters, with the features {} = ({}).",
        "The model" if model.predictor is model.mean else model.predictor,
        Name(_free_letter(regression, "phi", "psi")),
        Prose.listing(model.curve.slopes),
    )


def normal_equations(regression: Regression, run: Run, digits: int | None) -> Relation | None:
    """Hθ = −∇C(0), which for least squares is AᵀAθ = Aᵀy."""
    task, parameters = regression.task, regression.model.parameters
    if not task.cost.quadratic or task.limits.any or len(parameters) > _SHOWN_EQUATIONS:
        return None
    cost = run.exact and run.exact.cost
    if cost and cost.rational and is_short(cost.hessian) and is_short(cost.gradient):
        matrix, right = exactly(cost.hessian, True), exactly(-cost.gradient, True)
    else:
        with np.errstate(all="ignore"):
            _, gradient, curvature = task.cost.local(np.zeros(len(parameters)))
        matrix, right = rounded(curvature.hessian, digits or 6), rounded(-gradient, digits or 6)
    unknowns = Blocks([[name] for name in parameters]) if parameters[1:] else parameters[0]
    return equation(Times(matrix, unknowns), right)


def _free_letter(regression: Regression, *wishes: str) -> str:
    return fresh_text(wishes, letters_in(*regression.model.parameters, *regression.model.columns))
