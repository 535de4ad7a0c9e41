"""A fitted model, and its JSON form."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpfc.compiled import Floats, Ints
from gpfc.data.scaling import SCALINGS, Scaler
from gpfc.errors import GpfcError
from gpfc.gp.formulas import formula, from_prefix, to_prefix
from gpfc.methods.feature_map import FeatureMap
from gpfc.methods.feature_sets import features_in, member_trees
from gpfc.version import __version__

FORMAT = "gpfc-model"
FORMAT_VERSION = 1


class HistoryRow(NamedTuple):
    search: int
    generation: int
    best_fitness: float
    mean_size: float
    distinct: float


@dataclass(frozen=True)
class Model:
    """All that `fit` learns. It keeps nothing about columns that its features do not read."""

    method: str
    parameters: Mapping[str, Any]
    n_features_in: int
    named: bool  # whether the training table had column names
    names: Mapping[int, str]
    trees: Sequence[Ints]
    features: FeatureMap
    fitness: float
    evaluations: int
    history: Sequence[HistoryRow]

    def formulas(self) -> list[str]:
        return [formula(tree, self.names) for tree in self.trees]

    def selected(self) -> list[str]:
        return [self.names[feature] for feature in features_in(self.trees).tolist()]

    def to_json(self) -> str:
        inputs = self.features.inputs.tolist()
        learnt, intervals = self.features.scaler.learnt, self.features.intervals
        document = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "gpfc_version": __version__,
            "method": self.method,
            "parameters": self.parameters,
            "formulas": self.formulas(),  # for people; `trees` is what is read back
            "trees": [to_prefix(tree) for tree in self.trees],
            "n_features_in": self.n_features_in,
            "named": self.named,
            "names": [self.names[feature] for feature in inputs],
            "scaling": np.where(np.isnan(learnt), np.array(None), learnt).tolist(),
            "intervals": None if intervals is None else intervals.tolist(),
            "medians": self.features.medians.tolist(),
            "fitness": self.fitness,
            "evaluations": self.evaluations,
            "history": self.history,
        }
        return json.dumps(document, allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Model":
        try:
            document = json.loads(text)
            if not isinstance(document, dict) or document.get("format") != FORMAT:
                raise GpfcError("This is not a gpfc model. Give a file written by `save`.")
            if document["format_version"] > FORMAT_VERSION:
                raise GpfcError(
                    f"This model has format version {document['format_version']}, and this gpfc "
                    f"reads up to {FORMAT_VERSION}. Upgrade gpfc."
                )
            return _parse(document)
        except GpfcError:
            raise
        except (
            ValueError,
            TypeError,
            KeyError,
            AttributeError,
            OverflowError,
            RecursionError,
        ) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise GpfcError(f"This model is damaged: {cause}. Save it again.") from None


def _parse(document: dict[str, Any]) -> Model:
    parameters, n_features = document["parameters"], int(document["n_features_in"])
    trees = [from_prefix(text, n_features) for text in document["trees"]]
    if not trees or parameters["scaling"] not in SCALINGS:
        raise ValueError("it has no trees, or an unknown scaling")
    # Bounded by the names, so that a false width cannot make a huge feature set.
    width = min(n_features, len(document["names"]) + 1)
    feature_trees = member_trees(parameters["feature_set"], trees, width)
    inputs = features_in(feature_trees)
    if len(inputs) != len(document["names"]):
        raise ValueError("its names do not match its trees")
    learnt = document["scaling"]
    n_learnt = {"none": 0, "rank": len(learnt[0]) if len(inputs) and learnt else 0}
    shape = (len(inputs), n_learnt.get(parameters["scaling"], 2))
    scaler = Scaler(parameters["scaling"], _finite(learnt, shape, parameters["scaling"] == "rank"))
    intervals = document.get("intervals")
    if intervals is not None:
        intervals = _finite(intervals, (len(inputs), 2))
        if (intervals[:, 0] > intervals[:, 1]).any():
            raise ValueError("an interval ends below its start")
    medians = _finite(document["medians"], (len(feature_trees),))
    return Model(
        str(document["method"]),
        parameters,
        n_features,
        bool(document["named"]),
        dict(zip(inputs.tolist(), map(str, document["names"]), strict=True)),
        trees,
        FeatureMap(feature_trees, inputs, scaler, intervals, medians),
        float(document["fitness"]),
        int(document["evaluations"]),
        [HistoryRow(*row) for row in document["history"]],
    )


def _finite(numbers: list[Any], shape: tuple[int, ...], or_gaps: bool = False) -> Floats:
    array = np.array(numbers, dtype=np.float64).reshape(shape)
    if not (np.isfinite(array) | (or_gaps & np.isnan(array))).all():
        raise ValueError("a number is not finite")
    return array
