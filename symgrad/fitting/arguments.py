"""The arguments of `fit`, with a refusal for each that makes no sense."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from symgrad.errors import Option, Remedy, SymgradError
from symgrad.fitting.losses import LINKS, LOSSES, named_loss


@dataclass(frozen=True)
class Request:
    model: str
    start: Mapping[str, float] | None
    loss: str
    delta: float | None
    quantile: float | None
    link: str | None
    weights: Any  # a formula, or a number for each row
    sigma: Any  # the same, or one number
    regulariser: str | None
    strength: float | None
    fixed: Mapping[str, float] | None
    bounds: Mapping[str, tuple[float | None, float | None]] | None
    parameters: Iterable[str]
    drop_bad_rows: bool
    keep_doubtful_rows: bool

    def __post_init__(self) -> None:
        if not isinstance(self.model, str) or not {*"=~∼"} & {*self.model}:
            raise SymgradError('A model is an equation in text, such as "y = a + b*x".')
        for name, text in {"loss": self.loss, "regulariser": self.regulariser or ""}.items():
            if not isinstance(text, str):
                raise SymgradError(f"Give {name} as text: a name or a formula.")
        if (plain := self.loss.strip().lower()) in LOSSES:
            object.__setattr__(self, "loss", plain)
        listed = self.parameters
        single = isinstance(listed, str) or not isinstance(listed, Iterable)
        object.__setattr__(self, "parameters", tuple(map(str, [listed] if single else listed)))
        self._check_loss()
        self._check_weights()
        if self.strength is not None and not self.regulariser:
            raise SymgradError(
                "A strength needs a regulariser: ridge, lasso, smoothness or a formula."
            )
        if self.strength is not None and not (
            self.strength == 0 or _within(self.strength, math.inf)
        ):
            raise SymgradError(
                f"strength must be a number that is not negative, not {self.strength!r}."
            )

    @property
    def scale(self) -> Any:
        return self.weights if self.sigma is None else self.sigma

    @property
    def texts(self) -> tuple[str, str, str]:
        """The model, the weights or errors, and the user's own loss. The last two may be empty."""
        scale = self.scale if isinstance(self.scale, str) else ""
        return self.model, scale, "" if self.loss in LOSSES else self.loss

    @property
    def declared(self) -> set[str]:
        """The names that the user has called parameters, one way or another."""
        mappings = [m for m in (self.start, self.fixed, self.bounds) if isinstance(m, Mapping)]
        return {*self.parameters, *(str(key).partition("[")[0] for m in mappings for key in m)}

    def _check_loss(self) -> None:
        loss = named_loss(self.loss)
        if self.delta is not None and "delta" not in loss.formula:
            raise SymgradError(
                "delta is the threshold of the loss huber. Use that loss, or drop it."
            )
        if self.delta is not None and not _within(self.delta, math.inf):
            raise SymgradError(f"delta must be a positive number, not {self.delta!r}.")
        if self.quantile is not None and "quantile" not in loss.formula:
            raise SymgradError(
                "Only one loss takes a quantile.", Remedy("Add {}.", Option("loss", "quantile"))
            )
        if self.quantile is not None and not _within(self.quantile, 1):
            raise SymgradError(f"quantile must be between 0 and 1, not {self.quantile!r}.")
        links = [name for name, inverse in LINKS.items() if inverse in ("", loss.link)]
        if self.link is not None and (self.link not in links or self.loss == "softmax"):
            raise SymgradError(
                "The link is identity or log for the loss poisson, and identity or logit for the "
                "loss logistic. Write any other into the model, as in y = exp(a + b*x)."
            )

    def _check_weights(self) -> None:
        if self.loss.strip().lower() == "weighted":
            raise SymgradError(
                "Any loss can be weighted.",
                Remedy("Leave out {}, and give {}.", Option("loss"), Option("weights", "1/s^2")),
            )
        if self.sigma is not None and self.weights is not None:
            raise SymgradError(
                "Known errors set the weights.",
                Remedy("Give {} or {}, not both.", Option("sigma"), Option("weights")),
            )
        if self.sigma is not None and self.loss != "squared":
            raise SymgradError(
                "Known errors go with the squared loss.",
                Remedy("With another, give {}.", Option("weights", "1/s^2")),
            )
        if isinstance(self.scale, str) and not self.scale.strip():
            raise SymgradError("The weights or errors are empty. Name a column.")


def _within(value: Any, ceiling: float) -> bool:
    return isinstance(value, Real) and 0 < float(value) < ceiling
