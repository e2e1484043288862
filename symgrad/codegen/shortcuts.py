"""Cheaper forms of the transcendental functions, for code that runs many times."""

from collections.abc import Sequence

from symgrad.codegen.scheduling import Schedule
from symgrad.codegen.tensors import Op, Tensor, call, constant, reachable

ZERO, ONE = constant(0), constant(1)


class FastSchedule(Schedule):
    """σ(±z) and softplus(±z) share one exp, and avoid np.logaddexp, which is slow."""

    def run(self, outputs: Sequence[Tensor]) -> list[Tensor]:
        ops = reachable(tensor.op for tensor in outputs)
        self._logits = {_logit(op) for op in ops if op.kind == "softplus"}
        self._sigmoids = {op.operands[0] for op in ops if op.kind == "sigmoid"}
        return super().run(outputs)

    def computed(self, op: Op) -> Tensor:
        if op.kind not in ("sigmoid", "softplus"):
            return super().computed(op)
        [operand] = op.operands
        if op.kind == "sigmoid" and not (
            _logit(op) in self._logits or operand.times(-1) in self._sigmoids
        ):
            power = call("exp", self.value(operand.times(-1)))
            return call("divide", ONE, call("add", power, ONE))
        logit, rising = self.value(_logit(op)), operand.scale > 0
        small = call("exp", call("negative", call("abs", logit)))
        if op.kind == "softplus":
            kink = call("max" if rising else "min", logit, ZERO)
            return call("add" if rising else "subtract", call("log1p", small), kink)
        top = call("max", small, call("greater" if rising else "less", logit, ZERO))
        return call("divide", top, call("add", small, ONE))


def _logit(op: Op) -> Tensor:
    """The operand, without its sign."""
    [operand] = op.operands
    return operand.times(-1) if operand.scale < 0 else operand
