"""vec and unvec undo each other, and do nothing to a vector."""

from symgrad import expr as ex
from symgrad.expr import Node
from symgrad.tidying.engine import tidies, tidy
from symgrad.tidying.linear import linear_tidier
from symgrad.tidying.products import as_column


@tidies(ex.Vec)
@linear_tidier
def _vec(body: Node) -> Node:
    if isinstance(body, ex.Unvec):
        return body.body
    return ex.Vec(body) if body.is_matrix else as_column(body)


def _halves(node: Node) -> tuple[Node, ...]:
    """A and B, if the node is A ⊗ B."""
    if isinstance(node, ex.Transpose):
        return tuple(map(ex.transpose, _halves(node.body)))
    return node.args if isinstance(node, ex.Kronecker) else ()


@tidies(ex.Unvec)
def _unvec(node: ex.Unvec) -> Node:
    def matrix(body: Node) -> Node:
        match body:
            case ex.Vec(whole) if whole.shape == node.shape:
                return whole
            case ex.Plus() if all(term.shape == body.shape for term in body.args):
                return tidy(ex.plus(*(ex.Unvec(term, *node.shape) for term in body.args)))
            case ex.Times(args=(product, ex.Vec(middle))) if halves := _halves(product):
                right, left = halves
                if (*node.shape, *middle.shape) == tuple(
                    h.shape[n] for n in (0, 1) for h in halves[::-1]
                ):
                    return tidy(ex.Times(left, middle, ex.transpose(right)))
        if node.is_matrix:
            return ex.Unvec(body, *node.shape)
        return body if node.shape == body.shape else ex.transpose(body)

    return linear_tidier(matrix)(node)
