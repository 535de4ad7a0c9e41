"""Recognising a model's training samples, without keeping anything that gives one away.

A row's fingerprint is a short hash of some of its numbers. Anyone could hash every possible row,
so a row gets one only if it has far more possible values than the hash has. Each fingerprint then
fits thousands of rows that never were, and yet a new sample fits one by chance only once in a
million. A table of few or coarse columns has no such rows, and is recognised only as a whole.
"""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd

from gpfc.compiled import Floats, Ints
from gpfc.errors import GpfcError
from gpfc.model.schema import FingerprintsSection

MOST_COLUMNS = 200
_MOST_ROWS = 5_000_000  # so that a model file stays within its limit
_CHANCE_BITS = 20  # a new sample fits a fingerprint with a chance of 2 to the minus this
_HIDING_BITS = 12  # 2 to the this many possible rows fit each fingerprint
_TABLE_BITS = 128
_MOST_BITS = 20  # in one number


@dataclass(frozen=True)
class Fingerprints:
    columns: Sequence[str]  # whose raw values a row's fingerprint is made from
    n_bytes: int  # of each
    rows: frozenset[bytes]
    table: str | None  # a hash of all rows, as the model reads them, with their classes

    @classmethod
    def fit(cls, numbers: pd.DataFrame, values: Floats, labels: Ints) -> "Fingerprints":
        """Use as few of the first columns of `numbers` as will do. The model reads `values`."""
        n_bytes = int(np.ceil((np.log2(len(labels)) + _CHANCE_BITS) / 8))
        bits, hidden, n_columns = np.zeros(len(labels)), np.zeros(len(labels), bool), 0
        for position in range(numbers.shape[1] if len(labels) <= _MOST_ROWS else 0):
            bits += _bits(numbers.iloc[:, position].to_numpy(np.float64, na_value=np.nan))
            enough = bits >= 8 * n_bytes + _HIDING_BITS
            if enough.sum() > 1.01 * hidden.sum():  # a further column must be worth asking for
                hidden, n_columns = enough, position + 1
            if hidden.all():
                break
        chosen = numbers.iloc[hidden, :n_columns]
        rows = frozenset(_hashes(chosen, n_bytes))
        is_hidden = len(rows) > 2 or _bits_of_table(values) >= _TABLE_BITS
        table = _hash_of_table(values, labels) if is_hidden and values.size else None
        return cls(list(chosen.columns), n_bytes, rows, table)

    def recognise(self, X: pd.DataFrame, values: Floats, labels: Ints) -> np.ndarray:
        """Mark the training samples in `X`, whose columns that the model reads are `values`."""
        if self.table and self.table == _hash_of_table(values, labels):
            return np.ones(len(X), dtype=bool)
        if not (self.rows and set(self.columns) <= set(X.columns)):
            return np.zeros(len(X), dtype=bool)
        return np.array([own in self.rows for own in _hashes(X[self.columns], self.n_bytes)])

    def to_section(self) -> dict[str, Any]:
        return vars(self) | {"rows": b64encode(b"".join(sorted(self.rows))).decode()}

    @classmethod
    def from_section(cls, stored: FingerprintsSection) -> "Fingerprints":
        joined, size = b64decode(stored.rows, validate=True), stored.n_bytes
        if len(joined) % size:
            raise GpfcError("fingerprints.rows is cut short")
        rows = frozenset(joined[start : start + size] for start in range(0, len(joined), size))
        return cls(stored.columns, size, rows, stored.table)


def _canonical(values: Floats) -> np.ndarray:
    """Keep seven digits, as any program does that saves the table again."""
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(np.where(np.isnan(values), np.nan, values + 0.0), "<f4")


def _as_bytes(values: Floats) -> np.ndarray:
    rows = _canonical(values)
    return rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel()


def _bits_of_table(values: Floats) -> float:
    """A repeated row takes no further guess."""
    distinct = values[np.unique(_as_bytes(values), return_index=True)[1]] if values.size else values
    return sum(_bits(column).sum() for column in distinct.T)


def _bits(column: Floats) -> Floats:
    """Return about how many bits it takes to guess each value, given the others."""
    is_known = np.isfinite(column := _canonical(column))
    distinct, codes, counts = np.unique(column[is_known], return_inverse=True, return_counts=True)
    bits = np.zeros(len(column))
    if len(distinct) > 1:
        distinct = distinct.astype(np.float64)
        n_steps = 2 * np.ptp(np.quantile(distinct, [0.25, 0.75])) / np.diff(distinct).min()
        # A value that is there twice may only be in a repeated row.
        n_equally_common = np.where(counts > 2, counts.sum() / counts, np.inf)
        n_choices = np.minimum(n_equally_common, n_steps).clip(1, 2**_MOST_BITS)
        bits[is_known] = np.frexp(n_choices)[1][codes] - 1
    return bits


def _hashes(numbers: pd.DataFrame, n_bytes: int) -> list[bytes]:
    rows = _canonical(numbers.to_numpy(np.float64, na_value=np.nan))
    return [blake2b(row, digest_size=n_bytes).digest() for row in rows]


def _hash_of_table(values: Floats, labels: Ints) -> str:
    """It does not depend on the order of the rows, or on rows without a measurement."""
    rows = np.column_stack([values, labels])[~np.isnan(values).all(axis=1)]
    return blake2b(np.sort(_as_bytes(rows)).tobytes(), digest_size=16).hexdigest()
