"""Linear algebra on small arrays of precise numbers, at the precision of the gmpy2 context."""

from itertools import combinations

import gmpy2
import numpy as np

from symgrad.oracle.evaluation import NOUGHT, UNIT, Value, largest

GUARD_BITS = 48  # how much of the precision rounding may have eaten
MAX_SWEEPS = 30


def rounding_error(array: np.ndarray) -> Value:
    """Anything below this, computed from `array`, is taken for zero."""
    return largest(array) / (1 << (gmpy2.get_context().precision - GUARD_BITS))


def eye(count: int) -> np.ndarray:
    matrix = np.full((count, count), NOUGHT, object)
    np.fill_diagonal(matrix, UNIT)
    return matrix


def eliminate(matrix: np.ndarray) -> tuple[Value, np.ndarray | None]:
    """The determinant and the inverse, which is None for a singular matrix."""
    count, noise, determinant = len(matrix), rounding_error(matrix), UNIT
    rows = np.hstack([matrix, eye(count)]).tolist()
    for k in range(count):
        best = max((abs(rows[i][k]), i) for i in range(k, count))[1]
        rows[k], rows[best] = rows[best], rows[k]
        pivot = rows[k][k]
        if abs(pivot) <= noise:
            return NOUGHT, None
        determinant *= pivot if best == k else -pivot
        top = rows[k] = [cell / pivot for cell in rows[k]]
        for i, row in enumerate(rows):
            if i != k and row[k]:
                rows[i] = [cell - row[k] * above for cell, above in zip(row, top, strict=True)]
    return determinant, np.array(rows, object)[:, count:]


def orthonormal_columns(matrix: np.ndarray, noise: Value = None) -> list[np.ndarray]:
    """A basis of the column space, by Gram–Schmidt. What is no longer than `noise` counts as 0."""
    noise = noise or rounding_error(matrix)
    basis: list[np.ndarray] = []
    for column in matrix.T:
        for unit in basis * 2:  # a second pass removes what rounding left
            column = column - unit * unit.dot(column)
        length = gmpy2.sqrt(column.dot(column))
        if length > noise:
            basis.append(column / length)
    return basis


def projector(matrix: np.ndarray) -> np.ndarray:
    """The orthogonal projection onto the column space."""
    empty = np.full((len(matrix), len(matrix)), NOUGHT, object)
    return sum((np.outer(unit, unit) for unit in orthonormal_columns(matrix)), empty)


def eigen(symmetric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues, and eigenvectors as columns, by Jacobi's rotations."""
    matrix, vectors, noise = symmetric.copy(), eye(len(symmetric)), rounding_error(symmetric)
    pairs = list(combinations(range(len(matrix)), 2))
    for _ in range(MAX_SWEEPS):
        for p, q in pairs:
            if abs(matrix[p, q]) > noise:
                angle = gmpy2.atan2(2 * matrix[p, q], matrix[q, q] - matrix[p, p]) / 2
                sine, cosine = gmpy2.sin_cos(angle)
                turn = np.array([[cosine, sine], [-sine, cosine]], object)
                for side in (matrix, matrix.T, vectors):
                    side[:, [p, q]] = side[:, [p, q]].dot(turn)
        if all(abs(matrix[pair]) <= noise for pair in pairs):
            break
    return matrix.diagonal(), vectors
