"""A fitted estimator is pickled as its model's JSON, so a pickle names no internal class."""

from dataclasses import replace
from typing import Any

import numpy as np

from gpfc.gp.trees.python_functions import PythonFunction
from gpfc.methods.base.fitted import fitted_attributes
from gpfc.model import model_file
from gpfc.model.model import Model
from gpfc.model.upgrade.pickles import upgraded


def pickled_state(state: dict[str, Any]) -> dict[str, Any]:
    """Return an estimator's attributes, with JSON in place of all that follow from its model."""
    if "_model" not in state:
        return state
    model: Model = state["_model"]
    derived = fitted_attributes(model)
    kept = {name: value for name, value in state.items() if name not in derived}
    given = [*model.parameters["functions"], *map(model.parameters.get, ["fitness", "selection"])]
    functions = [each.function for each in given if isinstance(each, PythonFunction)]
    # The labels may be of any type, so `classes_` carries them and the JSON has their numbers.
    text = model_file.to_json(_with_classes(model, None))
    return kept | {"model_json": text, "model_functions": functions}


def restored_state(state: dict[str, Any]) -> dict[str, Any]:
    """Undo `pickled_state`."""
    state = upgraded(state)
    if "model_json" not in state:
        return state
    model = model_file.from_json(state.pop("model_json"), state.pop("model_functions"))
    return state | fitted_attributes(_with_classes(model, state.get("classes_")))


def _with_classes(model: Model, classes: np.ndarray | None) -> Model:
    if model.classifier is None:
        return model
    classes = np.arange(len(model.classifier.classes)) if classes is None else classes
    return replace(model, classifier=replace(model.classifier, classes=classes))
