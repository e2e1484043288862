"""Differentiating in view: each line applies one more rule, and leaves inner derivatives pending."""

from collections.abc import Callable

from symgrad.algebra import ink
from symgrad.calculus.motion import Inside, Motion
from symgrad.calculus.rules import Rule, apply_rule
from symgrad.expr import Derivative, Directional, Node, Prose, Use, rebuild, zeros

Pending = Callable[[Node], Node]  # writes "the derivative of", such as ∂/∂xₖ or D[u]


class Stepper:
    """The lines from a pending derivative to its value.

    A linear operation is passed through silently. With `shows_inner`, the derivative of a linear
    inner formula stays pending for one line, so that the chain rule can be seen.
    """

    def __init__(self, motion: Motion, pending: Pending, shows_inner: bool = False) -> None:
        self._motion = motion
        self._pending = pending
        self._shows_inner = shows_inner
        self._opened: dict[Node, Node] = dict(motion.directions)
        self._linear: dict[Node, bool] = {}

    def opened(self, node: Node) -> Node:
        """The derivative, pending from the first operation that is not linear."""
        if node not in self._opened:
            if not self._motion.moves(node):
                self._opened[node] = zeros(node.shape)
            elif self._rule(node).caption:
                self._opened[node] = self._pending(node)
            else:
                self._opened[node] = apply_rule(node, Inside(self.opened, self._motion.moves))[0]
        return self._opened[node]

    def advance(self, line: Node) -> tuple[Node, Prose] | None:
        """The next line and its reason, or None when nothing is pending."""
        reasons: list[Prose] = []
        done: dict[Node, Node] = {}

        def visit(node: Node) -> Node:
            if node not in done:
                if isinstance(node, Derivative | Directional) and self._pending(node.body) is node:
                    done[node], reason = self._taken(node.body)
                    reasons.append(reason)
                else:
                    args = (
                        [visit(arg) for arg in node.args]
                        if not isinstance(node, Use)
                        else node.args
                    )
                    done[node] = node if tuple(args) == node.args else rebuild(node, list(args))
            return done[node]

        line = visit(line)
        if not reasons:
            return None
        named = list(dict.fromkeys(reason for reason in reasons if reason))
        return line, Prose.listing(named) if named else Prose("the inner formula is linear")

    def _taken(self, node: Node) -> tuple[Node, Prose]:
        rule = self._rule(node) if node not in self._motion.directions else None
        if rule is None or not rule.caption:
            return self.opened(node), Prose("" if self._is_linear(node) else "term by term")
        chained = False

        def inner(operand: Node) -> Node:
            nonlocal chained
            if not self._motion.moves(operand) or operand in self._motion.directions:
                return self.opened(operand)
            chained = chained or ink(operand) > 3 or not self._is_linear(operand)
            shown = self._shows_inner and ink(operand) > 4 and self._is_linear(operand)
            return self._pending(operand) if shown else self.opened(operand)

        result = apply_rule(node, Inside(inner, self._motion.moves))[0]
        reason = rule.reason(node)
        return result, Prose("chain rule") if chained and reason == "power rule" else reason

    def _rule(self, node: Node) -> Rule:
        return apply_rule(node, Inside(lambda operand: operand, self._motion.moves))[1]

    def _is_linear(self, node: Node) -> bool:
        if node in self._motion.directions or not self._motion.moves(node):
            return True
        if node not in self._linear:
            operands: list[Node] = []

            def note(operand: Node) -> Node:
                operands.append(operand)
                return operand

            rule = apply_rule(node, Inside(note, self._motion.moves))[1]
            self._linear[node] = not rule.caption and all(map(self._is_linear, operands))
        return self._linear[node]
