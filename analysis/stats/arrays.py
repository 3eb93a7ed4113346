"""Array types and small helpers. Inside this package, NaN stands for "undefined"."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

CHUNK_ENTRIES = 1_000_000


def ratio(top: Floats, bottom: Floats, *, otherwise: float = np.nan) -> Floats:
    """top / bottom, and `otherwise` where bottom is 0."""
    quotient = np.full(np.broadcast(top, bottom).shape, otherwise)
    np.divide(top, bottom, out=quotient, where=bottom != 0)
    return quotient


def row_sums(table: Floats) -> Floats:
    # On narrow tables a product is several times faster than sum(axis=1).
    return table @ np.ones(table.shape[1])


def row_dots(left: Floats, right: Floats) -> Floats:
    """The dot product of each row of `left` with the same row of `right`."""
    dots: Floats = np.einsum("ij,ij->i", left, right)
    return dots


def side_by_side(*columns: Floats | Mask, only: Mask | None = None) -> Floats:
    """Vectors and tables joined into one table, with zeros in the rows outside `only`."""
    table = np.column_stack(columns).astype(np.float64, copy=False)
    if only is not None:
        table[~only] = 0
    return table


def membership(group: Indices, member: Indices, shape: tuple[int, int]) -> csr_array:
    """A groups × members matrix: multiplying a table of members by it sums the rows of each group."""
    return csr_array((np.ones(len(group)), (group, member)), shape=shape)


def chunks(rows: int, width: int) -> Iterator[slice]:
    """Slices that cover `rows` rows of `width` entries, about CHUNK_ENTRIES entries at a time."""
    step = max(1, CHUNK_ENTRIES // max(1, width))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))
