"""From the state of a pickled estimator of any version to the state that today's pickles have.

Version 0.1.0 pickled gpfc's internal objects. Each is unpickled as a bare record, and the records
are then written as the model file of format 1 that they stand for.
"""

import json
from collections import namedtuple
from types import SimpleNamespace
from typing import Any

import numpy as np

Model = FeatureMap = Scaler = Logistic = Remembering = SimpleNamespace
HistoryRow = namedtuple("HistoryRow", "search generation best_fitness mean_size distinct")

_FUNCTIONS = dict(zip(range(-1, -8, -1), ["+", "-", "*", "/", "max", "sqrt", "if"], strict=True))
_NODE_OF_ZERO = -1_000_000_008
_STEPS_PER_UNIT = 1_000_000


def upgraded(state: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of an estimator's attributes, with any model as JSON."""
    state = dict(state)
    if "_model" in state:  # a constructor
        parameters = state["_model"].parameters
        document = _model_document(state.pop("_model"))
        functions = list(filter(callable, [*parameters["functions"], parameters["fitness"]]))
    elif "_head" in state:  # a classifier, whose constructor is already unpickled
        constructor = state["constructor_"].__getstate__()
        document, functions = json.loads(constructor["model_json"]), constructor["model_functions"]
        document["classifier"] = _classifier_section(state.pop("_head"))
    else:
        return state
    text = json.dumps(document, default=np.ndarray.tolist)
    return state | {"model_json": text, "model_functions": functions}


def _model_document(model: SimpleNamespace) -> dict[str, Any]:
    features = model.features
    symbols = _FUNCTIONS | {node: text.partition("@")[0] for node, text in features.custom.items()}
    learnt = features.scaler.learnt
    return {
        "format": "gpfc-model",
        "format_version": 1,
        "method": model.method,
        "parameters": model.parameters,
        "trees": [
            " ".join(_token(node, symbols) for node in tree.tolist()) for tree in model.trees
        ],
        "n_features_in": model.n_features_in,
        "named": model.named,
        "names": list(model.names.values()),
        "scaling": np.where(np.isnan(learnt), np.array(None), learnt),
        "intervals": features.intervals,
        "medians": features.medians,
        "classifier": None,
        "fitness": model.fitness,
        "evaluations": model.evaluations,
        "history": model.history,
    }


def _token(node: int, symbols: dict[int, str]) -> str:
    if node >= 0:
        return f"x{node}"
    return symbols.get(node) or f"{(node - _NODE_OF_ZERO) / _STEPS_PER_UNIT:.6f}"


def _classifier_section(head: SimpleNamespace) -> dict[str, Any]:
    """The classes are numbered, as in any pickle's JSON."""
    section = {"name": "logistic", **vars(head), "classes": np.arange(len(head.classes))}
    if "scaler" in section:
        section["scaling"] = section.pop("scaler").learnt
    return section
