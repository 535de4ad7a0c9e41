"""A classifier's cross-validated performance, with intervals that allow for the shared folds."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator

from gpfc.classifiers.base import Predictions
from gpfc.compiled import Ints
from gpfc.evaluation import estimators
from gpfc.evaluation.cross_validation import cross_validate
from gpfc.evaluation.dataset import Dataset
from gpfc.evaluation.metrics import auc, ranking_scores
from gpfc.evaluation.performance import performance
from gpfc.evaluation.splits import Fold
from gpfc.methods.base.context import scoring_every_row
from gpfc.model.estimate import Performance


def held_out(
    method: BaseEstimator,
    data: Dataset,
    splits: list[list[Fold]],
    positive: int = 1,
    after_fit: Callable[[Any], None] | None = None,
) -> tuple[Performance, list[Predictions]]:
    """Cross-validate a classifier. The more it overfits, the wider its intervals are."""
    training_aucs: list[float] = []

    def note(fitted: BaseEstimator) -> None:
        if not training_aucs:  # the first fold stands for all
            rows = splits[0][0].train
            with scoring_every_row():
                seen = estimators.predict(fitted, data.X.iloc[rows], len(data.classes))
            training_aucs.append(pooled_auc(data.labels[rows], seen))
        if after_fit:
            after_fit(fitted)

    predictions = [cross_validate(method, data, folds, after_fit=note) for folds in splits]
    held_out_auc = float(np.mean([pooled_auc(data.labels, own) for own in predictions]))
    inflation = variance_inflation(training_aucs[0], held_out_auc)
    # Each fold's model scores on a scale of its own, which lowers the pooled AUC. The saved model
    # has one scale, so the interval reaches as high as that of the ranks within the folds does.
    pooled, ranked = (
        performance(data.labels, own, data.groups, positive, inflation)
        for own in (predictions, list(map(_ranked_within, splits, predictions)))
    )
    assert pooled.auc and ranked.auc
    reach = pooled.auc.model_copy(update={"high": max(pooled.auc.high, ranked.auc.high)})
    return pooled.model_copy(update={"auc": reach}), predictions


def pooled_auc(labels: Ints, predictions: Predictions) -> float:
    """Return the AUC over the predictions of all folds together."""
    return auc(labels, ranking_scores(predictions)) or 0.0


def variance_inflation(training_auc: float, held_out_auc: float) -> float:
    """Return how much a cross-validated statistic varies beyond one of independent predictions.

    Two samples in different folds each help to predict the other. So the part of the variance that
    comes from fitting noise counts twice. For normal scores, that part is the share of the classes'
    separation in training that is lost on held-out samples.
    """
    if training_auc <= held_out_auc:
        return 1.0
    if held_out_auc <= 0.5:
        return 2.0
    return float(2 - stats.norm.ppf(held_out_auc) / stats.norm.ppf(training_auc))


def _ranked_within(folds: Sequence[Fold], predictions: Predictions) -> Predictions:
    """Replace each score by its quantile in its fold, so that all folds' scores share one scale."""
    scores = ranking_scores(predictions)
    quantiles = np.empty(scores.shape)
    for _, test in folds:
        quantiles[test] = (stats.rankdata(scores[test], axis=0) - 0.5) / len(test)
    return Predictions(predictions.labels, quantiles)
