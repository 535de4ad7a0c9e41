"""The columns that BoostedGPFC works on, and the values of trees over them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from gpfc.compiled import Floats, Ints
from gpfc.gp.interpreter.intervals import ends_by_sample
from gpfc.gp.interpreter.points import interpreter_for
from gpfc.gp.trees import nodes
from gpfc.gp.trees.population import Population
from gpfc.gp.trees.python_functions import Custom, custom_among
from gpfc.methods.base.search_builder import SearchBuilder
from gpfc.methods.boosted.terms import Tree, constant


def read_columns(builder: SearchBuilder, features: Ints, rows: Ints) -> Floats:
    """Return part of the scaled table, with each missing value replaced by what it stands for."""
    assert builder.intervals is not None
    values = builder.columns[features[:, None], rows]
    if not np.isnan(values).any():
        return values
    ends = ends_by_sample(builder.intervals, builder.columns)[features[:, None], :, rows]
    return np.where(np.isnan(values), (ends[..., 0] + ends[..., 1]) / 2, values)


@dataclass(frozen=True)
class WorkingColumns:
    """Some columns and rows of the training data. Its trees count the columns from 0."""

    features: Ints  # each column's position in the whole table
    columns: Floats
    zeros: Floats  # what 0 is scaled to in each column
    custom: Custom

    @classmethod
    def read(cls, builder: SearchBuilder, features: Ints, rows: Ints) -> Self:
        custom = custom_among(builder.settings["functions"])
        zeros = builder.scaler(np.zeros((len(builder.columns), 1)))[features, 0]
        return cls(features, read_columns(builder, features, rows), zeros, custom)

    def at_rows(self, rows: Ints) -> Self:
        return replace(self, columns=self.columns.take(rows, axis=1))

    @cached_property
    def is_binary(self) -> np.ndarray:
        return ((self.columns == 0) | (self.columns == 1)).all(axis=1)

    def squashed(self, column: int) -> Tree:
        """Return the tree of a column in which outliers count little."""
        return (column,) if self.is_binary[column] else (nodes.TANH, column)

    @cached_property
    def positives(self) -> list[Tree]:
        """The columns that were never negative, shifted back above 0 so that they make ratios."""
        lowest = self.columns.min(axis=1)
        shifts = np.maximum(-self.zeros, 0.1 - lowest)
        usable = np.flatnonzero((lowest >= self.zeros) & ~self.is_binary & (shifts < 100))
        return [(nodes.ADD, column, constant(shifts[column], 2)) for column in usable.tolist()]

    def in_whole_table(self, tree: Tree) -> Tree:
        """Return the tree with the columns numbered as in the training data."""
        return tuple(int(self.features[node]) if node >= 0 else node for node in tree)

    @cached_property
    def _interpreter(self) -> Any:
        return interpreter_for(self.columns, nodes.DEPTH_LIMIT, self.custom)

    def values(self, trees: Sequence[Tree]) -> Floats:
        """Return `values[tree, sample]`."""
        outputs = np.empty((len(trees), self.columns.shape[1]))
        starts = np.cumsum([0, *map(len, trees)], dtype=np.int64)
        all_nodes = np.array([node for tree in trees for node in tree], np.int32)
        self._interpreter(Population(all_nodes, starts, 1), np.arange(len(trees)), outputs)
        return outputs
