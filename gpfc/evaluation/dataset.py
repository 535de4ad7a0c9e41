"""A labelled table, ready to be split."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from gpfc.compiled import Ints
from gpfc.errors import GpfcError
from gpfc.evaluation.splits import Fold, fold_testing, group_folds, weka_folds
from gpfc.model.inputs import encode_labels
from gpfc.preprocessing.normalization import Normalization
from gpfc.preprocessing.stratifying import MANY_GROUPS, dealt_test_rows

_FEW_CLASSES = 10


@dataclass(frozen=True)
class Dataset:
    X: pd.DataFrame
    classes: list[str]
    labels: Ints
    groups: Ints | None = None
    n_test_rows: int = 0  # the last rows, if they come from a fixed test file
    groups_are_found: bool = False  # and not a column that the user named
    normalization: Normalization | None = None  # that X has had
    raw: pd.DataFrame | None = None  # X before that, without the rows of a test file

    @classmethod
    def of(cls, X: pd.DataFrame, y: pd.Series, groups: pd.Series | None = None) -> Self:
        classes, labels = encode_labels(y)
        if len(classes) > max(_FEW_CLASSES, len(labels) // 3):
            raise GpfcError(
                f"{y.name!r} has {len(classes):,} different values in {len(labels):,} samples, so "
                "it looks like a measurement or an id. The target must be a column of classes."
            )
        if groups is None:
            return cls(X, classes.tolist(), labels)
        codes = groups.factorize()[0]
        return cls(X, classes.tolist(), labels, codes, groups_are_found=groups.name is None)

    def with_test_rows(self, X: pd.DataFrame, y: pd.Series) -> Self:
        """Return the table followed by a fixed test set, which has its columns and classes."""
        labels = np.concatenate([self.labels, pd.Index(self.classes).get_indexer(y)])
        both = pd.concat([self.X, X])
        both.attrs = self.X.attrs  # the categories, which concat drops
        return type(self)(both, self.classes, labels, n_test_rows=len(X))

    @cached_property
    def digest(self) -> str:
        content = hashlib.sha256(self.X.to_numpy("<f8").tobytes())
        groups = [] if self.groups is None else [self.groups.tolist()]
        groups += ["found"] * self.groups_are_found
        names = [list(self.X.columns), self.classes, self.labels.tolist(), *groups]
        content.update(json.dumps(names).encode())
        return content.hexdigest()

    def folds(self, labels: Ints, n_folds: int, seed: int) -> list[Fold]:
        """Split into folds, stratified by `labels`: this table's own, or a shuffle of them."""
        if self.groups is None:
            return weka_folds(labels, n_folds, seed)
        if self.groups_are_found and self.groups.max() >= MANY_GROUPS:
            return list(map(fold_testing, dealt_test_rows(labels, self.groups, n_folds, seed)))
        return group_folds(labels, self.groups, n_folds, seed)

    def checked_folds(self, n_folds: int, seed: int, option: str) -> list[Fold]:
        units = "samples" if self.groups is None else "groups"
        count = len(self.labels) if self.groups is None else self.groups.max() + 1
        if not 2 <= n_folds <= count:
            raise GpfcError(f"{option} must be from 2 to its {count:,} {units}, not {n_folds}.")
        if self.groups is not None and n_folds > np.bincount(self.labels).max():
            raise GpfcError(f"With groups, {option} must not exceed the size of the largest class.")
        folds = self.folds(self.labels, n_folds, seed)
        if any(len(fold.test) == 0 for fold in folds):
            raise GpfcError(f"The groups do not fill {n_folds} folds. Lower {option}.")
        if any(len(np.unique(self.labels[fold.train])) < 2 for fold in folds):
            raise GpfcError(
                "A training fold would hold only one class. "
                f"Give at least two classes with two {units} each."
            )
        return folds
