"""What gpfc fit does and prints."""

import argparse
import shlex
import time
from dataclasses import replace
from itertools import count

from rich.console import Console
from rich.progress import Progress
from sklearn.base import clone

from gpfc.cli.arguments import data_files, table_options
from gpfc.cli.fit_progress import FitProgress
from gpfc.cli.fit_settings import unfitted_classifier
from gpfc.cli.outputs import MODEL, require_writable
from gpfc.cli.validation_outputs import VALIDATION_OUTPUTS, present
from gpfc.errors import GpfcError, printable
from gpfc.evaluation.compared import baseline_seconds
from gpfc.evaluation.dataset import Dataset
from gpfc.evaluation.estimate import cross_validated
from gpfc.evaluation.protocols import EstimateSettings
from gpfc.io.counts import ready_to_normalize, sequencing_counts
from gpfc.io.reading import UserTable, read
from gpfc.methods.base.context import searching
from gpfc.methods.base.state import model_of
from gpfc.methods.formula_classifier import FormulaClassifier
from gpfc.methods.formula_classifier.calibrating import INNER_FOLDS
from gpfc.model import model_file
from gpfc.report.terminal import plain_console


def fit(options: argparse.Namespace) -> None:
    out, log = plain_console(), plain_console(stderr=True)
    reading = table_options(options)
    inputs = [*data_files(options), options.annotation]
    require_writable(options, inputs, output=MODEL, **VALIDATION_OUTPUTS)
    unfitted = unfitted_classifier(options)
    table = read(options.data, reading, needs_labels=True, for_saving=True)
    table, normalize = with_normalization(table, options.normalize)
    out.print("\n".join(table.read_log))
    unfitted.set_params(covariates=table.covariates, normalize=normalize)
    data = Dataset.of(table.X, table.y, table.groups)
    protocol = _protocol(options, data)

    with Progress(console=log, transient=True, disable=not log.is_terminal) as bar:
        has_inner_folds = options.calibrate or options.sensitivity is not None
        progress = FitProgress(
            bar,
            n_fits=1 + (protocol.n_fits if protocol else 0),
            searches_per_fit=1 + INNER_FOLDS * has_inner_folds,
            baseline_seconds=lambda: baseline_seconds(data, protocol) if protocol else 0,
        )
        with searching(observer=progress.observe, forecast=progress.announce):
            began = time.perf_counter()
            fitted = clone(unfitted).fit(table.X, table.y, groups=table.groups)
        fitted.save(options.output)  # so that it outlasts an estimate that is interrupted
        progress.first_fit_took(time.perf_counter() - began)
        _print_model(log if log.is_terminal and out.is_terminal else out, fitted, options)
        if not protocol:
            return
        with searching(observer=progress.observe):
            validation = cross_validated(
                unfitted, model_of(fitted), data, protocol, progress.finish_fit
            )
    model = replace(model_of(fitted), estimate=validation.estimate)
    model_file.save(model, options.output)
    present(options, out, model, data, validation, [])


def with_normalization(table: UserTable, asked: str) -> tuple[UserTable, str | None]:
    """Return the table to fit on, and the normalisation that --normalize means for it."""
    if asked == "none" or (counts := sequencing_counts(table)) is None:
        return table, None if asked in ("auto", "none") else asked
    if asked == "auto":
        note = (
            "The values look like raw sequencing counts, so each sample is normalised by its total "
            "(cpm). To use them as they are, set --normalize none."
        )
        table = replace(table, read_log=[*table.read_log, note])
    return ready_to_normalize(table, counts), "cpm" if asked == "auto" else asked


def _protocol(options: argparse.Namespace, data: Dataset) -> EstimateSettings | None:
    if options.no_estimate:
        for name in "report", "json", "predictions", "permutations", "sizes":
            if getattr(options, name):
                raise GpfcError(f"--{name} needs the estimate. Leave out --no-estimate.")
        return None
    protocol = EstimateSettings(
        options.folds, options.repeats, options.permutations, options.sizes, options.seed
    )
    try:
        protocol.splits(data)
    except GpfcError as error:
        declining = "--groups none if all rows are independent, or " * data.groups_are_found
        raise GpfcError(f"{error} Or set {declining}--no-estimate.") from None
    return protocol


def _print_model(out: Console, fitted: FormulaClassifier, options: argparse.Namespace) -> None:
    scaling, features = fitted.constructor_.scaling, fitted.selected_features_
    free = (name for n in count() if (name := f"cf{n}") not in fitted.required_features_)
    path = shlex.quote(str(options.output))
    lines = [
        f"\nFormulas, over columns after {scaling!r} scaling:",
        *(f"  {name} = {text}" for name, text in zip(free, fitted.export_formulas(), strict=False)),
        f"\nSelected features ({len(features):,} of {fitted.n_features_in_:,}):",
        f"  {', '.join(map(model_of(fitted).label, features))}",
        f"\nSaved {options.output}. Use it with: gpfc predict {path} DATA",
    ]
    if options.classifier == "logistic" and not model_of(fitted).features.conditional:
        lines.append(f"For the whole model in the data's own units: gpfc equation {path}")
    if fitted.normalize:
        lines.append("New samples need all the measured columns, by which each is normalised.")
    if options.classifier != "logistic" or scaling == "rank":
        lines.append("It holds values of each training sample, so share it as you would the data.")
    out.print(printable("\n".join(lines)))
