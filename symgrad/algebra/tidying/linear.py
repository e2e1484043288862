"""Linear maps: constants move out of traces, totals, sums and parts."""

from collections.abc import Callable
from typing import Any

from symgrad.algebra.measure import ink
from symgrad.algebra.parts import ENTRYWISE, is_unit, take
from symgrad.algebra.terms import factorise, from_chain, is_ones
from symgrad.algebra.tidying.engine import tidies, tidy
from symgrad.algebra.tidying.products import as_column, merged
from symgrad.algebra.tidying.transposes import inner, transposed
from symgrad.expr import (
    ONE,
    ZERO,
    Blocks,
    Column,
    Diagonal,
    Entry,
    Filled,
    Hadamard,
    Identity,
    Inner,
    Node,
    Part,
    Row,
    Sum,
    Table,
    Times,
    Total,
    Trace,
    Transpose,
    hadamard,
    is_zero,
    length,
    ones,
    times,
    walk,
    zeros,
)


def _linear(rest: Callable[[Node], Node]) -> Callable[[Any], Node]:
    """A tidier for a linear map: scalars move out, and `rest` maps what is left."""

    def tidier(node: Any) -> Node:
        if is_zero(node.body):
            return zeros(node.shape)
        term = factorise(node.body)
        core = times(*term.chain)
        if core is node.body:
            return rest(core)
        return merged(term.scalar * factorise(rest(core) if term.chain else ONE)).node

    return tidier


@tidies(Trace)
@_linear
def _trace(body: Node) -> Node:
    if isinstance(body, Identity):
        return body.shape[0]
    if isinstance(body, Times):
        for at in range(1, len(body.args)):
            turned = Times(*body.args[at:], *body.args[:at])
            if turned.is_scalar or ink(tidy(turned)) < ink(body):
                return tidy(turned if turned.is_scalar else Trace(turned))
    return body if body.is_scalar else Trace(body)


@tidies(Total)
@_linear
def _total(body: Node) -> Node:
    if is_ones(body):
        return times(*body.shape)
    if isinstance(body, Hadamard) and len(body.args) == 2 and body.is_column:
        return tidy(inner(*body.args))
    return body if body.is_scalar else Total(body)


@tidies(Diagonal)
@_linear
def _diagonal(body: Node) -> Node:
    if isinstance(body, Diagonal) and body.is_matrix:
        return as_column(body.body)
    if is_unit(body):
        return Times(body, Transpose(body))
    if isinstance(body, Identity):
        return ones((body.shape[0], ONE))
    if is_ones(body) and not body.is_matrix:
        return Identity(as_column(body).shape[0])
    if isinstance(body, Times) and body.is_matrix:
        for at in range(1, len(body.args)):
            if body.args[at].is_row:
                left, right = times(*body.args[:at]), times(*body.args[at:])
                return tidy(hadamard(left, transposed(right)))
    return body if body.is_scalar else Diagonal(body)


@tidies(Inner)
def _inner(node: Inner) -> Node:
    left, right = factorise(node.left), factorise(node.right)
    if not left.number or not right.number or any(map(is_zero, node.args)):
        return ZERO
    if node.left.is_column and any(map(is_unit, (*left.chain, *right.chain))):
        return tidy(inner(*node.args))
    for one, other in ((left, node.right), (right, node.left)):
        for at, link in enumerate(one.chain):
            if at and link.is_row and any(map(is_unit, one.chain)):
                sides = [transposed(times(*part)) for part in (one.chain[:at], one.chain[at:])]
                return tidy(times(one.scalar.node, times(sides[0], other, sides[1])))
    core = Inner(times(*left.chain), times(*right.chain)) if left.chain else ONE
    return merged(left.scalar * right.scalar * factorise(core)).node


@tidies(Sum)
def _sum(node: Sum) -> Node:
    """Whatever does not depend on the index moves out."""
    body, index = node.args
    if index not in body.free:
        return tidy(times(length(index), body))
    inside, outside = factorise(body).partition(lambda base: index in base.free)
    chain = inside.chain
    running = [at for at, link in enumerate(chain) if index in link.free]
    start, stop = (running[0], running[-1] + 1) if running else (0, 0)
    if start == 0 and stop == len(chain):
        kept = Sum(inside.node, index)
        return node if kept is node else merged(outside * factorise(kept)).node
    kept = Sum((inside.scalar * from_chain(chain[start:stop])).node, index)
    return merged(outside * factorise(Times(*chain[:start], kept, *chain[stop:]))).node


@tidies(Entry, Row, Column)
def _part(node: Part) -> Node:
    """A part of a product is kept as typed, (WH)ᵢⱼ; simpler bases are looked into."""
    plain = (Transpose, Row, Column, Identity, Table, Blocks, Filled, Diagonal)
    picks = isinstance(node.base, ENTRYWISE) and any(map(is_unit, walk(node.base)))
    if picks or isinstance(node.base, plain) or isinstance(node, Entry) and node.base.is_scalar:
        taken = take(node, node.base)
        return node if taken is node else tidy(taken)
    return node
