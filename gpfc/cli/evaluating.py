"""What gpfc evaluate does and prints."""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd

from gpfc.cli.arguments import data_files, table_options
from gpfc.cli.outputs import require_writable
from gpfc.cli.predict import require_classifier, with_warnings
from gpfc.cli.unlike_data import ANSWER_ANYWAY, unanswered
from gpfc.cli.validation_outputs import VALIDATION_OUTPUTS, prediction_table, present
from gpfc.compiled import Ints
from gpfc.errors import GpfcError, printable
from gpfc.evaluation.dataset import Dataset
from gpfc.evaluation.estimate import Validation, fixed_model_estimate
from gpfc.io.categories import key_of
from gpfc.io.reading import UserTable, read
from gpfc.model import model_file
from gpfc.model.checks import check
from gpfc.model.model import Model
from gpfc.model.new_samples import new_samples
from gpfc.report.terminal import plain_console
from gpfc.wording import listed


def evaluate(options: argparse.Namespace) -> None:
    require_writable(options, [options.model, *data_files(options)], **VALIDATION_OUTPUTS)
    out, model = plain_console(), model_file.read(options.model)
    require_classifier(model)
    assert model.classifier is not None
    classes, table = [str(label) for label in model.classifier.classes], _read(model, options)
    out.print("\n".join(table.read_log))

    X = table.X[model.required()]
    samples, labels = new_samples(model, X), _positions(table.y, classes)
    was_trained_on = np.zeros(len(labels), dtype=bool)
    if model.fingerprints:
        was_trained_on = model.fingerprints.recognise(table.X, samples.values, labels)
    if not (is_new := (labels >= 0) & ~was_trained_on).any():
        raise GpfcError(
            "These are the model's training samples, on which it looks better than it is. Give "
            "another cohort. For these samples, gpfc fit estimates by cross-validation."
        )

    samples = samples.rows(is_new)
    findings = check(model, samples)
    is_blank = unanswered(findings, options)
    if is_blank.all():
        raise GpfcError(
            printable(f"No sample got a class. {findings.summary()} Mend that, or {ANSWER_ANYWAY}.")
        )
    cautions = [*filter(None, [findings.summary()]), *_left_out(table.y, labels, was_trained_on)]
    new = Dataset(X[is_new], classes, labels[is_new])
    by_sample = prediction_table(new, [model.classify(samples.values)])
    by_sample = with_warnings(by_sample, findings.by_sample(), is_blank, n_kept=2)

    scored = np.flatnonzero(is_new)[~is_blank]
    groups = None if table.groups is None else table.groups.iloc[scored].factorize()[0]
    data = Dataset(X.iloc[scored], classes, labels[scored], groups)
    predictions = [model.classify(samples.values[~is_blank])]
    estimate = fixed_model_estimate(model, data, predictions)
    estimate = estimate.model_copy(update={"n_unclassified": int(is_blank.sum())})
    present(options, out, model, data, Validation(estimate, predictions), cautions, by_sample)


def _read(model: Model, options: argparse.Namespace) -> UserTable:
    return read(
        options.data,
        table_options(options),
        model.required(),
        needs_labels=True,
        in_formulas=model.names.values(),
        if_present=model.fingerprints.columns if model.fingerprints else (),
    )


def _positions(y: pd.Series, classes: list[str]) -> Ints:
    """Return each label's position among the model's classes, or -1. Letter case does not count."""
    by_key = {key_of(name): position for position, name in enumerate(classes)}
    exact = {name: position for position, name in enumerate(classes)}
    labels = y.map(lambda label: exact.get(label, by_key.get(key_of(label), -1))).to_numpy("int64")
    if (labels < 0).all():
        raise GpfcError(
            f"The cohort's classes are {listed(sorted(set(y)))}, and the model's are "
            f"{listed(classes)}. Rename them with --classes, or set another --target."
        )
    return labels


def _left_out(y: pd.Series, labels: Ints, was_trained_on: np.ndarray) -> Iterator[str]:
    if was_trained_on.any():
        yield f"Left out {was_trained_on.sum():,} samples that the model was trained on."
    if (is_unknown := labels < 0).any():
        yield (
            f"Left out {is_unknown.sum():,} samples of classes that the model does not know: "
            f"{listed(sorted(set(y[is_unknown])))}. In use, it would give each a wrong class."
        )
