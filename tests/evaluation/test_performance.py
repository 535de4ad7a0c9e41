"""Each statistic of a validation, against scikit-learn, SciPy or a worked example."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import calibration_curve

from gpfc.classifiers.base import Predictions
from gpfc.evaluation.dataset import Dataset
from gpfc.evaluation.held_out import held_out, variance_inflation
from gpfc.evaluation.performance import performance
from gpfc.evaluation.permutations import permuted
from gpfc.evaluation.protocols import EstimateSettings


def predicted(n_samples, n_classes=2, seed=0):
    random, actual = np.random.default_rng(seed), np.arange(n_samples) % n_classes
    scores = np.eye(n_classes)[actual] + random.normal(size=(n_samples, n_classes)).round(1)
    probabilities = softmax(scores, axis=1)
    return actual, Predictions(scores.argmax(axis=1), scores, probabilities=probabilities)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_values_are_scikit_learns(n_classes):
    actual, own = predicted(101, n_classes)
    result, chances = performance(actual, [own]), own.probabilities
    scores = chances[:, 1] if n_classes == 2 else chances
    assert result.auc.value == pytest.approx(
        metrics.roc_auc_score(actual, scores, multi_class="ovr")
    )
    balanced = metrics.balanced_accuracy_score(actual, own.labels)
    assert result.balanced_accuracy.value == pytest.approx(balanced)
    assert result.confusion_matrix == metrics.confusion_matrix(actual, own.labels).tolist()
    briers = [metrics.brier_score_loss(actual == k, chances[:, k]) for k in range(n_classes)]
    assert result.brier_score.value == pytest.approx(briers[1] if n_classes == 2 else sum(briers))
    for k in range(n_classes):
        recalls = metrics.recall_score(actual == k, own.labels == k, average=None)
        assert [result.specificity[k].value, result.sensitivity[k].value] == pytest.approx(recalls)


def test_the_calibration_curve_is_scikit_learns():
    actual, own = predicted(90)
    result = performance(actual, [own])
    observed, chances = calibration_curve(
        actual, own.probabilities[:, 1], n_bins=6, strategy="quantile"
    )
    np.testing.assert_allclose(
        [(b.observed, b.predicted) for b in result.calibration], np.c_[observed, chances]
    )
    sizes = [b.n_samples for b in result.calibration]
    assert result.calibration_error == pytest.approx(
        np.average(abs(observed - chances), weights=sizes)
    )


@pytest.mark.parametrize("is_perfect", [False, True])
def test_a_plain_share_gets_wilsons_interval_and_repeats_do_not_narrow_it(is_perfect):
    actual, own = predicted(50)
    own = own._replace(labels=actual) if is_perfect else own
    expected = stats.binomtest(int((own.labels == actual).sum()), 50).proportion_ci(method="wilson")
    for repeats in [own], [own] * 3:
        accuracy = performance(actual, repeats).accuracy
        assert (accuracy.low, accuracy.high) == pytest.approx(expected)


def auc_of(positives, negatives):
    scores = np.r_[positives, negatives][:, None] * [-1, 1]
    actual = np.repeat([1, 0], [len(positives), len(negatives)])
    return performance(actual, [Predictions(scores.argmax(axis=1), scores)]).auc


@pytest.mark.parametrize(
    "positives", [[-0.7, 0, 0.3, 0.6, 1.1], np.random.default_rng(1).normal(1, size=1000).round(1)]
)
def test_the_auc_interval_has_delongs_variance(positives):
    negatives = np.random.default_rng(0).normal(size=11 * len(positives)).round(1)
    pairs = (np.sign(np.subtract.outer(positives, negatives)) + 1) / 2
    placements = pairs.mean(axis=1), pairs.mean(axis=0)
    variance = sum(each.var(ddof=1) / len(each) for each in placements)
    t = stats.t.ppf(0.975, stats.ttest_ind(*placements, equal_var=False).df)
    auc = auc_of(positives, negatives)
    for end in auc.low, auc.high:  # Wilson's rule scales the variance to each end
        at_end = variance * end * (1 - end) / (auc.value * (1 - auc.value))
        assert abs(end - auc.value) == pytest.approx(t * np.sqrt(at_end))


def test_a_nearly_perfect_auc_is_no_surer_than_a_perfect_one():
    negatives = np.arange(30.0)
    nearly, perfect = (auc_of(negatives + shift, negatives) for shift in (26.5, 30))
    assert nearly.value < perfect.value == 1 and nearly.low < perfect.low - (1 - nearly.value)


def test_the_auc_interval_holds_the_truth_with_five_positives():
    random, truth = np.random.default_rng(0), stats.norm.cdf(1.2 / np.sqrt(2))
    aucs = [auc_of(random.normal(1.2, size=5), random.normal(size=55)) for _ in range(200)]
    assert np.mean([auc.low <= truth <= auc.high for auc in aucs]) >= 0.93


class ShiftedByItsFold(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.shift_ = X.x.sum()
        return self

    def decision_function(self, X):
        return X.x.to_numpy() + self.shift_

    def predict(self, X):
        return (X.x.to_numpy() > 1) * 1


def test_the_interval_reaches_the_auc_that_pooling_unlike_scales_hides():
    labels = np.arange(200) % 2
    x = np.random.default_rng(0).normal(2 * labels)
    data = Dataset.of(pd.DataFrame({"x": x}), pd.Series(labels))
    auc = held_out(ShiftedByItsFold(), data, EstimateSettings().splits(data))[0].auc
    assert auc.value + 0.15 < metrics.roc_auc_score(labels, x) < auc.high


def test_copies_of_a_sample_in_one_group_add_no_certainty():
    actual, own = predicted(100)
    groups = np.repeat(np.arange(100), 9)
    copies = Predictions(own.labels[groups], own.scores[groups], None, own.probabilities[groups])
    once, grouped, ungrouped = (
        result.auc.high - result.auc.low
        for result in (
            performance(actual, [own]),
            performance(actual[groups], [copies], groups),
            performance(actual[groups], [copies]),
        )
    )
    assert (grouped / once, ungrouped / once) == pytest.approx((1, 1 / 3), rel=0.05)


def test_a_cohort_of_one_class_leaves_some_statistics_undefined():
    result = performance(np.ones(20, dtype=int), [predicted(20)[1]])
    undefined = [result.auc, result.balanced_accuracy, result.sensitivity[0], result.specificity[1]]
    assert undefined == [None] * 4
    assert result.sensitivity[1] == result.accuracy


def test_a_permutation_keeps_the_design_of_the_groups():
    groups = np.random.default_rng(0).permutation(np.arange(60) // 2)
    labels = np.where(groups < 20, groups % 2, 0)
    labels[np.unique(groups, return_index=True)[1][20:]] = 1  # ten groups have both classes
    shuffled = permuted(labels, groups, np.random.default_rng(0))
    before, after = np.bincount(groups, labels), np.bincount(groups, shuffled)
    assert sorted(after[:20]) == sorted(before[:20]) and (after[:20] != before[:20]).any()
    assert (after[20:] == 1).all() and (shuffled != labels)[groups >= 20].any()


@pytest.mark.parametrize(
    ("training", "held_out", "expected"),
    [(0.8, 0.8, 1), (0.7, 0.8, 1), (1, 0.9, 2), (0.9, 0.4, 2), (0.97725, 0.84134, 1.5)],
)
def test_the_variance_grows_by_the_share_of_the_separation_that_is_lost(
    training, held_out, expected
):
    assert variance_inflation(training, held_out) == pytest.approx(expected, abs=1e-3)
