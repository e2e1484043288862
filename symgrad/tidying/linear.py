"""Linear maps: constants move out of traces, totals, sums and parts."""

from collections.abc import Callable
from typing import Any

from symgrad import expr as ex
from symgrad.expr import Node
from symgrad.tidying.engine import is_linear_map, tidies, tidy
from symgrad.tidying.measure import ink
from symgrad.tidying.parts import is_unit, take
from symgrad.tidying.products import as_column, merged
from symgrad.tidying.terms import factorise, from_chain, is_ones
from symgrad.tidying.transposes import inner, transposed


def linear_tidier(rest: Callable[[Node], Node]) -> Callable[[Any], Node]:
    """A tidier for a linear map: scalars move out, and `rest` maps what is left."""

    def tidier(node: Any) -> Node:
        if ex.is_zero(node.body):
            return ex.zeros(node.shape)
        term = factorise(node.body)
        core = ex.times(*term.chain)
        if core is node.body:
            return rest(core)
        return merged(term.scalar * factorise(rest(core) if term.chain else ex.ONE)).node

    return tidier


@tidies(Node)
def _as_declared(node: Node) -> Node:
    """For a class with no tidier: scalars move out of each operand that it is linear in."""
    if not is_linear_map(node) or isinstance(node, ex.Binder):
        return node
    args, scalars = list(node.args), factorise(ex.ONE)
    for at in node.linear_places:
        if ex.is_zero(args[at]):
            return ex.zeros(node.shape)
        term = factorise(args[at])
        args[at] = ex.spread(ex.times(*term.chain), args[at].shape)
        scalars *= term.scalar
    core = node.with_args(args)
    return node if core is node else merged(scalars * factorise(core)).node


@tidies(ex.Trace)
@linear_tidier
def _trace(body: Node) -> Node:
    if isinstance(body, ex.Identity):
        return body.shape[0]
    if isinstance(body, ex.Times):
        for at in range(1, len(body.args)):
            turned = ex.Times(*body.args[at:], *body.args[:at])
            if turned.is_scalar or ink(tidy(turned)) < ink(body):
                return tidy(turned if turned.is_scalar else ex.Trace(turned))
    return body if body.is_scalar else ex.Trace(body)


@tidies(ex.Total)
@linear_tidier
def _total(body: Node) -> Node:
    if is_ones(body):
        return ex.times(*body.shape)
    if isinstance(body, ex.Hadamard) and len(body.args) == 2 and body.is_column:
        return tidy(inner(*body.args))
    return body if body.is_scalar else ex.Total(body)


@tidies(ex.Diagonal)
@linear_tidier
def _diagonal(body: Node) -> Node:
    if isinstance(body, ex.Diagonal) and body.is_matrix:
        return as_column(body.body)
    if is_unit(body):
        return ex.Times(body, ex.Transpose(body))
    if isinstance(body, ex.Identity):
        return ex.ones((body.shape[0], ex.ONE))
    if is_ones(body) and not body.is_matrix:
        return ex.Identity(as_column(body).shape[0])
    if isinstance(body, ex.Times) and body.is_matrix:
        for at in range(1, len(body.args)):
            if body.args[at].is_row:
                left, right = ex.times(*body.args[:at]), ex.times(*body.args[at:])
                return tidy(ex.hadamard(left, transposed(right)))
    return body if body.is_scalar else ex.Diagonal(body)


@tidies(ex.Inner)
def _inner(node: ex.Inner) -> Node:
    left, right = factorise(node.left), factorise(node.right)
    if not left.number or not right.number or any(map(ex.is_zero, node.args)):
        return ex.ZERO
    if node.left.is_column and any(map(is_unit, (*left.chain, *right.chain))):
        return tidy(inner(*node.args))
    for one, other in ((left, node.right), (right, node.left)):
        for at, link in enumerate(one.chain):
            if at and link.is_row and any(map(is_unit, one.chain)):
                sides = [transposed(ex.times(*part)) for part in (one.chain[:at], one.chain[at:])]
                return tidy(ex.times(one.scalar.node, ex.times(sides[0], other, sides[1])))
    core = ex.Inner(ex.times(*left.chain), ex.times(*right.chain)) if left.chain else ex.ONE
    return merged(left.scalar * right.scalar * factorise(core)).node


@tidies(ex.Sum)
def _sum(node: ex.Sum) -> Node:
    """Whatever does not depend on the index moves out."""
    body, index = node.args
    if index not in body.free:
        return tidy(ex.times(ex.length(index), body))
    inside, outside = factorise(body).partition(lambda base: index in base.free)
    chain = inside.chain
    running = [at for at, link in enumerate(chain) if index in link.free]
    start, stop = (running[0], running[-1] + 1) if running else (0, 0)
    if start == 0 and stop == len(chain):
        kept = ex.Sum(inside.node, index)
        return node if kept is node else merged(outside * factorise(kept)).node
    kept = ex.Sum((inside.scalar * from_chain(chain[start:stop])).node, index)
    return merged(outside * factorise(ex.Times(*chain[:start], kept, *chain[stop:]))).node


@tidies(ex.Entry, ex.Row, ex.Column)
def _part(node: ex.Part) -> Node:
    """A part of a product is kept as typed, (WH)ᵢⱼ; simpler bases are looked into."""
    plain = (
        ex.Transpose,
        ex.Row,
        ex.Column,
        ex.Identity,
        ex.Table,
        ex.Blocks,
        ex.Filled,
        ex.Diagonal,
    )
    picks = node.base.entrywise and any(map(is_unit, ex.walk(node.base)))
    if picks or isinstance(node.base, plain) or isinstance(node, ex.Entry) and node.base.is_scalar:
        taken = take(node, node.base)
        return node if taken is node else tidy(taken)
    return node
