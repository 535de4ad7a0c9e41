"""The plain sentences of a model's report: how good it is, what to distrust, and its methods."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import chi2

from gpfc.model.estimate import Estimate, Performance, Statistic
from gpfc.preprocessing import NORMALIZATIONS
from gpfc.report.model.contents import ModelReport
from gpfc.version import __version__
from gpfc.wording import counted

_BASELINES = {
    "Elastic net": "An elastic net with as many features",
    "Gradient boosting": "Gradient boosting on all features",
}
_FEW_SAMPLES = 10  # in a class
_WIDE_INTERVAL = 0.2
_POOR_CALIBRATION = 0.1


def _percent(statistic: Statistic) -> str:
    return f"{statistic.value:.0%} (95% interval {statistic.low:.0%} to {statistic.high:.0%})"


def _main_statistic(performance: Performance) -> Statistic:
    return performance.balanced_accuracy or performance.accuracy


def _unclassified(estimate: Estimate) -> str:
    count = estimate.n_unclassified
    return (
        f"It gave no class to {count:,} more ({count / (count + estimate.n_samples):.1%} of all), "
        "which the statistics leave out."
    )


def verdict(report: ModelReport) -> list[str]:
    """Say how good the model is."""
    estimate, n_features = report.estimate, len(report.model.selected())
    own, main = estimate.model, _main_statistic(estimate.model)
    where = "in cross-validation" if report.is_cross_validated else "on this cohort"
    kind = "balanced accuracy" if own.balanced_accuracy else "accuracy"
    n_present = sum(each is not None for each in own.sensitivity)
    sentences = [
        f"The model uses {counted(n_features, 'feature')} to tell "
        f"{len(estimate.classes)} classes apart. Over {counted(estimate.n_samples, 'sample')}, "
        f"its {kind} {where} is {_percent(main)}"
        + (f", where guessing would give {1 / len(estimate.classes):.0%}" if n_present > 1 else "")
        + (f", and its AUC is {own.auc.value:.2f}." if own.auc else ".")
    ]
    if estimate.n_unclassified:
        sentences.append(_unclassified(estimate))
    if estimate.positive_class is not None:
        positive = estimate.classes.index(estimate.positive_class)
        sensitivity, specificity = own.sensitivity[positive], own.specificity[positive]
        if sensitivity and specificity:
            sentences.append(
                f"It finds {sensitivity.value:.0%} of the class {estimate.positive_class} "
                f"(sensitivity), and {specificity.value:.0%} of the class "
                f"{estimate.classes[1 - positive]} (specificity)."
            )
    for name, baseline in list(estimate.baselines.items())[1:]:  # the first is the majority class
        theirs = _main_statistic(baseline).value
        side = "below" if theirs < main.low else "above" if theirs > main.high else "within"
        sentences.append(f"{_BASELINES[name]} scores {theirs:.0%}, which is {side} that interval.")
    if estimate.p_value is not None:
        sentences.append(
            f"Against {estimate.n_permutations:,} repeats of the whole search with shuffled "
            f"labels, p = {estimate.p_value:.2g}."
        )
    return sentences


def doubts(report: ModelReport) -> Iterator[str]:
    """Say what to distrust."""
    estimate, own = report.estimate, report.estimate.model
    main, sizes = _main_statistic(own), np.sum(own.confusion_matrix, axis=1).round()
    yield from report.cautions
    if absent := [name for name, size in zip(estimate.classes, sizes, strict=True) if not size]:
        undefined = (
            "sensitivity is" if own.auc else "sensitivity, the AUC and the balanced accuracy are"
        )
        yield f"No sample is of the class {', '.join(absent)}, so its {undefined} undefined."
    if own.auc and main.low <= 1 / len(sizes):
        yield (
            "Its scores rank the samples better than chance, but the classes that it predicts are "
            "not clearly better than guessing."
            if own.auc.low > 0.5
            else "The result is not clearly better than guessing. The model may have learnt noise."
        )
    elif estimate.p_value is not None and estimate.p_value > 0.05:
        advice = " It needs 19 permutations or more." if estimate.n_permutations < 19 else ""
        yield f"The permutation test does not rule out chance.{advice}"
    if main.high - main.low > _WIDE_INTERVAL:
        yield "The interval is wide, so a difference of a few points means little."
    with_sizes = zip(estimate.classes, sizes, strict=True)
    if few := ", ".join(name for name, size in with_sizes if 0 < size < _FEW_SAMPLES):
        yield f"The figures are rough for classes of under {_FEW_SAMPLES} samples: {few}."
    if _is_poorly_calibrated(own):
        yield (
            f"Its probabilities differ from the observed rates by {own.calibration_error:.0%} on "
            f"average, so do not read them as risks.{_calibration_advice(report)}"
        )
    if (frequency := estimate.selection_frequency) and np.median([*frequency.values()]) < 0.5:
        yield (
            "Most of its features were chosen in under half of the folds. Other features would do "
            "as well, so the panel is no list of causes."
        )
    if report.is_cross_validated:
        yield (
            "Cross-validation cannot see batch effects, or differences between laboratories. "
            "Test the model on another cohort with gpfc evaluate."
        )


def _is_poorly_calibrated(performance: Performance) -> bool:
    """Whether the error is large, and by Hosmer and Lemeshow's test more than chance would give."""
    if (performance.calibration_error or 0) <= _POOR_CALIBRATION:
        return False
    bins = performance.calibration
    predicted, observed, sizes = np.array([(b.predicted, b.observed, b.n_samples) for b in bins]).T
    variances = np.maximum(predicted * (1 - predicted), 1e-12) / sizes
    return bool(chi2.sf(np.sum((observed - predicted) ** 2 / variances), len(bins)) < 0.05)


def _calibration_advice(report: ModelReport) -> str:
    settings = report.model.classifier_parameters
    if settings.get("class_weight"):
        return " They are for classes of the sizes that the class weights imply."
    can_calibrate = settings.get("classifier") == "logistic" and not settings.get("calibrate")
    return " Fitting with --calibrate may help." * (can_calibrate and report.is_cross_validated)


def protocol(estimate: Estimate) -> str:
    """Say how the held-out predictions were made."""
    groups = f" in {estimate.n_groups:,} groups" if estimate.n_groups else ""
    if estimate.n_folds is None:
        tested = f"The fixed model was tested on {counted(estimate.n_samples, 'sample')}{groups}."
        return f"{tested} {_unclassified(estimate)}" if estimate.n_unclassified else tested
    repeats = f", repeated {estimate.n_repeats} times" if estimate.n_repeats > 1 else ""
    kept = ", and each group in one fold" if groups else ""
    return (
        f"Cross-validated over {estimate.n_folds} stratified folds of {estimate.n_samples:,} "
        f"samples{groups}{repeats}, with the whole fit inside each fold{kept}."
    )


def methods(report: ModelReport) -> str:
    """Return a paragraph for a paper's methods section."""
    model, estimate = report.model, report.estimate
    settings, seed = model.classifier_parameters, model.parameters.get("random_state")
    assert model.classifier is not None
    name = model.classifier.name
    how = "by genetic programming " if model.evaluations else ""  # a panel may need no search
    parts = [
        model.normalization
        and "Within each sample, every measurement was replaced by "
        f"{NORMALIZATIONS[model.normalization.method].description}.",
        model.genes and "Each gene was represented by its most discriminative probe in training.",
        f"Features were constructed {how}with {model.method} (gpfc "
        f"{__version__}{'' if seed is None else f', seed {seed}'}), from columns with "
        f"{model.parameters['scaling']} scaling. This gave {len(model.trees)} formulas over "
        f"{len(model.selected()):,} of {model.n_features_in:,} features, which were combined by "
        f"{'logistic regression' if name == 'logistic' else f'the classifier {name}'}.",
        settings.get("covariates") and f"It always included {', '.join(settings['covariates'])}.",
        settings.get("class_weight") and "The classes were weighted.",
        settings.get("calibrate")
        and "Probabilities were calibrated by Platt scaling in an inner cross-validation.",
        model.threshold is not None
        and f"The class {estimate.positive_class} was predicted at a probability of at least "
        f"{model.threshold:.3g}.",
        settings.get("sensitivity")
        and "An inner cross-validation chose that threshold for a sensitivity of "
        f"{settings['sensitivity']:.0%} in that class.",
        protocol(estimate).replace("Cross-validated", "Performance was cross-validated"),
        "The 95% confidence intervals are Wilson score intervals at the effective sample size, "
        "with DeLong's variance for the AUC"
        f"{', clustered by group' if estimate.n_groups else ''}.",
        report.is_cross_validated
        and "They were widened for the dependence between folds, and the AUC's for the pooling of "
        "different models' scores.",
        estimate.n_permutations
        and f"The p-value compares the cross-validated AUC with that of "
        f"{estimate.n_permutations:,} permutations of the labels, for each of which the whole "
        "procedure was repeated.",
    ]
    return " ".join(str(part) for part in parts if part)
