"""gpfc evaluate."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpfc.cli.arguments import add_command, add_data, add_force, data_files, table_options
from gpfc.cli.outputs import require_writable
from gpfc.cli.predict import require_classifier
from gpfc.cli.validation_outputs import VALIDATION_OUTPUTS, add_validation_outputs, present
from gpfc.errors import GpfcError

if TYPE_CHECKING:
    import pandas as pd


def add_to(commands: Any) -> None:
    parser = add_command(
        commands,
        "evaluate",
        "test a saved model on another labelled cohort",
        epilog="Example: gpfc evaluate model.json cohort.csv --target diagnosis --report test.html",
    )
    parser.add_argument("model", type=Path, metavar="MODEL", help="a file from gpfc fit")
    add_data(parser)
    add_validation_outputs(parser)
    add_force(parser)
    parser.set_defaults(command=_evaluate)


def _evaluate(options: argparse.Namespace) -> None:
    from gpfc.evaluation.dataset import Dataset
    from gpfc.evaluation.estimate import Validation, fixed_model_estimate
    from gpfc.io.reading import read
    from gpfc.methods.base.loading import load
    from gpfc.model.checks import check
    from gpfc.model.new_samples import new_samples
    from gpfc.report.terminal import plain_console

    out, reading = plain_console(), table_options(options)
    require_writable(options, [options.model, *data_files(options)], **VALIDATION_OUTPUTS)
    fitted = load(options.model)
    require_classifier(fitted._model)
    model, classes = fitted._model, [str(label) for label in fitted.classes_]
    table = read(options.data, reading, wanted=fitted.required_features_, needs_labels=True)
    out.print("\n".join(table.account))

    samples = new_samples(model, table.X)
    findings, labels = check(model, samples), _positions(table.y, classes)
    kept = (labels >= 0) & ~findings.is_unmeasured
    if not kept.any():
        raise GpfcError("No sample has both a known class and a measurement that the model reads.")
    cautions = [*filter(None, [findings.summary()]), *_left_out(table.y, labels, kept)]
    groups = None if table.groups is None else table.groups[kept].factorize()[0]
    data = Dataset(table.X[kept], classes, labels[kept], groups)
    predictions = [model.classify(samples.values[kept])]
    validation = Validation(fixed_model_estimate(model, data, predictions), predictions)
    present(options, out, model, data, validation, cautions)


def _positions(y: "pd.Series", classes: list[str]) -> Any:
    """Return each label's position among the model's classes, or -1. Letter case does not count."""
    from gpfc.io.categories import key_of
    from gpfc.io.grid import listed

    by_key = {key_of(name): position for position, name in enumerate(classes)}
    exact = {name: position for position, name in enumerate(classes)}
    labels = y.map(lambda label: exact.get(label, by_key.get(key_of(label), -1))).to_numpy("int64")
    if (labels < 0).all():
        raise GpfcError(
            f"The cohort's classes are {listed(sorted(set(y)))}, and the model's are "
            f"{listed(classes)}. Rename them with --classes, or set another --target."
        )
    return labels


def _left_out(y: "pd.Series", labels: Any, kept: Any) -> list[str]:
    from gpfc.io.grid import listed

    notes = []
    if (is_unknown := labels < 0).any():
        notes.append(
            f"Left out {is_unknown.sum():,} samples of classes that the model does not know: "
            f"{listed(sorted(set(y[is_unknown])))}. In use, it would give each a wrong class."
        )
    if n_unmeasured := (~kept & ~is_unknown).sum():
        notes.append(f"Left out {n_unmeasured:,} samples with no measurement that the model reads.")
    return notes
