"""From the options of gpfc fit to an unfitted classifier."""

import argparse
from typing import Any

from gpfc.errors import GpfcError, unknown
from gpfc.io.annotation import read_annotation
from gpfc.methods import METHODS, method_class
from gpfc.methods.base.constructor import FeatureConstructor
from gpfc.methods.formula_classifier import FormulaClassifier
from gpfc.validation import Seed, checked_value

_FOR_MISSING_VALUES = {"gpmfc": "igpmfc"}  # on complete data, it finds the same formulas


def unfitted_classifier(options: argparse.Namespace) -> FormulaClassifier:
    classifier = FormulaClassifier(
        _constructor(options),
        options.classifier,
        class_weight=options.class_weight,
        threshold=options.threshold,
        sensitivity=options.sensitivity,
        positive_class=options.positive,
        calibrate=options.calibrate,
        annotation=options.annotation and read_annotation(options.annotation),
    )
    classifier.checked_parameters()
    return classifier


def _constructor(options: argparse.Namespace) -> FeatureConstructor:
    given = {name: value for name, _, value in (each.partition("=") for each in options.set)}
    method, constructor = options.method, _with_defaults(options.method)
    known = constructor.get_params()
    settings: dict[str, Any] = {
        "random_state": checked_value("--seed", Seed, options.seed),
        "n_jobs": options.jobs or -1,
    }
    if "intervals" in known:
        settings["intervals"] = True
    for name, value in given.items():
        if name not in known:
            raise _unknown_parameter(name, method)
        if ".py:" in value:
            raise GpfcError(
                "gpfc fit runs no Python files. Use such functions in Python or a sweep."
            )
        settings[name] = _value(value)
    if options.sizes and "max_features" not in known:
        raise GpfcError(f"--sizes needs a method with a budget of features, and {method} has none.")
    constructor.set_params(**settings).checked_parameters()
    return constructor


def _with_defaults(method: str) -> FeatureConstructor:
    return method_class(_FOR_MISSING_VALUES.get(method, method))()


def _unknown_parameter(name: str, method: str) -> GpfcError:
    if owners := [other for other in METHODS if name in _with_defaults(other).get_params()]:
        choices = " or ".join(f"--method {owner}" for owner in owners)
        return GpfcError(f"The method {method} has no parameter {name!r}. Set {choices}.")
    return unknown("parameter", name, _with_defaults(method).get_params())


def _value(text: str) -> Any:
    """Read a number, a truth value, a word, or a list of those. YAML cannot read `[+,-,*]`."""
    if text.startswith("["):
        return [_value(item.strip(" '\"")) for item in text.strip("[]").split(",")]
    for kind in int, float:
        try:
            return kind(text)
        except ValueError:
            continue
    return {"true": True, "false": False, "null": None}.get(text.lower(), text)
