"""The classifiers that score a feature set.

Each is a function of `(train, labels, n_classes, queries)`, where the tables hold one sample
per row, the labels count from 0, and NaN is a gap.
"""

from gpfc.learners.c45 import c45
from gpfc.learners.knn import knn
from gpfc.learners.naive_bayes import naive_bayes
from gpfc.learners.svm import svm

LEARNERS = {"knn": knn, "nb": naive_bayes, "c45": c45, "svm": svm}
