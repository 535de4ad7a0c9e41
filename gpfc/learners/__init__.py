"""The classifiers that score a feature set.

Each is a function of `(train, labels, n_classes, queries)`, where the tables hold one sample
per row, the labels count from 0, and NaN is a gap.
"""

from collections.abc import Callable
from functools import partial

from gpfc.compiled import Floats, Ints
from gpfc.learners import weka
from gpfc.learners.base import Predictions
from gpfc.learners.c45 import c45
from gpfc.learners.knn import knn
from gpfc.learners.naive_bayes import naive_bayes
from gpfc.learners.svm import svm

LEARNERS: dict[str, Callable[[Floats, Ints, int, Floats], Predictions]] = {
    "knn": knn,
    "nb": naive_bayes,
    "c45": c45,
    "svm": svm,
    **{name: partial(weka.weka_tree, tree) for name, tree in weka.TREES.items()},
}
