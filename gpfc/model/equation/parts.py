"""The parts of a model's equation, which every format writes in its own way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpfc.classifiers.logistic import Logistic
from gpfc.compiled import Floats, Ints
from gpfc.errors import GpfcError
from gpfc.gp.trees.simplifying import simplified
from gpfc.model.model import Model
from gpfc.preprocessing.encoding import indicator_sources
from gpfc.preprocessing.scaling import SCALINGS, Scaler


class Input(NamedTuple):
    """A feature that the formulas read: a numeric column, or the indicator of one category."""

    name: str
    column: str
    category: str | None
    is_normalized: bool
    scaler: Scaler
    interval: Floats | None  # what a missing value stands for, after scaling
    limits: Floats | None  # a value outside these is wild; None if none is

    def scaled(self, value: float) -> float:
        return float(self.scaler(np.array([[value]]))[0, 0])

    def accepted(self) -> str:
        """Return the `limits` in words."""
        assert self.limits is not None
        return "{:.4g} to {:.4g}".format(*self.limits) + " once normalised" * self.is_normalized

    def training_values(self) -> Floats:
        """Return what the scaling `rank` compares a value with."""
        return self.scaler.learnt[0][~np.isnan(self.scaler.learnt[0])]

    def scaling_expression(self, value: str, number: Callable[[float], str]) -> str | None:
        """Return how a value is scaled, or None if that needs `training_values`."""
        template, learnt = SCALINGS[self.scaler.kind].expression, self.scaler.learnt[0]
        if template and len(learnt) and not learnt[1]:  # it did not vary in training
            return "0"
        return template and template.format(*map(number, learnt), x=value)


@dataclass(frozen=True)
class Equation:
    """A class's score is its intercept plus `weights` times the formulas less their `centres`."""

    model: Model
    inputs: dict[int, Input]  # by their nodes in the trees
    trees: list[Ints]
    classes: list[object]
    weights: Floats  # [class, formula]
    centres: Floats
    intercepts: Floats

    @classmethod
    def of(cls, model: Model) -> "Equation":
        logistic, features = logistic_of(model, "An equation"), model.features
        if features.conditional:
            raise GpfcError(
                "An equation cannot express feature_intervals='conditional', since a missing value "
                "is estimated by a regression that depends on what else is missing. Use gpfc "
                "predict, or fit again with 'marginal'. The formulas alone are in `gpfc formulas`."
            )
        assert model.classifier is not None
        n_formulas = len(features.trees)
        centres, spreads = logistic.scaler.learnt[:n_formulas].T
        return cls(
            model,
            dict(zip(model.names, _inputs(model), strict=True)),
            [simplified(tree, features.intervals is not None) for tree in features.trees],
            model.classifier.classes.tolist(),
            logistic.weights[:, :n_formulas] / np.where(spreads > 0, spreads, np.inf),
            centres,
            logistic.intercepts,
        )

    def columns(self) -> dict[str, list[str] | None]:
        """Return each column that a sample needs, with its categories if it has any."""
        found: dict[str, list[str] | None] = {}
        for each in self.inputs.values():
            if each.category is None:
                found[each.column] = None
            else:
                known = found.get(each.column) or self.model.categories.get(each.column, [])
                found[each.column] = list(dict.fromkeys([*known, each.category]))
        normalized = self.model.normalization.columns if self.model.normalization else []
        return {name: own for name, own in found.items() if name not in normalized} | dict.fromkeys(
            normalized
        )


def logistic_of(model: Model, purpose: str) -> Logistic:
    if model.classifier is None or not isinstance(model.classifier.learnt, Logistic):
        has = f"the classifier {model.classifier.name!r}" if model.classifier else "no classifier"
        raise GpfcError(
            f"{purpose} needs the classifier 'logistic', and this model has {has}. Fit it again "
            "with that one. Its formulas alone are in `gpfc formulas`."
        )
    return model.classifier.learnt


def _inputs(model: Model) -> list[Input]:
    names, features = list(model.names.values()), model.features
    normalized = set(model.normalization.columns if model.normalization else [])
    columns = indicator_sources(names, {**model.categories, **model.partly_known_categories})
    return [
        Input(
            name,
            column or name,
            column and name[len(column) + 1 :],
            name in normalized,
            Scaler(features.scaler.kind, features.scaler.learnt[k : k + 1]),
            None if features.intervals is None else features.intervals[k],
            model.ranges.limits[k] if model.ranges.is_judged[k] else None,
        )
        for k, (name, column) in enumerate(zip(names, columns, strict=True))
    ]
