"""A classifier on constructed features."""

import pkgutil
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.base import ClassifierMixin, TransformerMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from gpfc.classifiers import CLASSIFIERS, MODEL_CLASSIFIERS
from gpfc.compiled import Floats
from gpfc.errors import GpfcError
from gpfc.methods.base.constructor import FeatureConstructor
from gpfc.methods.base.declared import DeclaredEstimator, checked_values
from gpfc.methods.base.fitted import FittedModelMixin
from gpfc.methods.base.state import set_model
from gpfc.methods.formula_classifier.training import train
from gpfc.model import explanation
from gpfc.model.classifier import padded
from gpfc.model.equation import FORMATS
from gpfc.model.equation.parts import Equation, logistic_of
from gpfc.preprocessing import NORMALIZATIONS
from gpfc.validation import Share, checked_value, one_of

ClassWeights = Annotated[
    Literal["balanced"] | dict[Any, Annotated[float, Field(ge=0)]],
    Field(description="'balanced' or a mapping from class to weight"),
]
# These work on the weights of a logistic regression.
_NEED_LOGISTIC = ("class_weight", "threshold", "sensitivity", "calibrate")


def _has_probabilities(estimator: "FormulaClassifier") -> bool:
    known = CLASSIFIERS.get(str(estimator.classifier))
    return known is None or known.has_probabilities


class FormulaClassifier(FittedModelMixin, ClassifierMixin, TransformerMixin, DeclaredEstimator):
    """Construct features, and classify by them. All steps are saved in one model file.

    Parameters
    ----------
    constructor : estimator
        An estimator of gpfc, such as `BoostedGPFC()`. A clone of it is fitted. If it is already
        fitted and wrapped in scikit-learn's `FrozenEstimator`, only the classifier is trained.
    classifier : {'logistic', 'knn', 'nb', 'c45', 'svm'}
        All but 'logistic' keep the training samples' features and labels, also in a saved model,
        and have no equation, weights, threshold or calibration. 'svm' has no `predict_proba`.
    normalize : {'cpm', 'clr', 'rank'} or None
        Normalise each sample before anything is learnt: to log(1 + counts per million), to the
        centred log ratio, or to ranks. New samples then need every measured column.
    class_weight : 'balanced', dict or None
        How much each class's samples count. 'balanced' gives all classes the same total.
    threshold : float or None
        With two classes, predict `positive_class` where its probability is at least this.
    sensitivity : float or None
        Choose that threshold, by an inner cross-validation, to find this share of the positives.
    positive_class : label or None
        The class that those two refer to. None infers it from usual names, such as 'case' and
        'control'. Of numbers or truth values it takes the greater.
    calibrate : bool
        Whether to calibrate the probabilities by an inner cross-validation. It takes five more
        fits. Without it they can be too confident, since the formulas saw the same labels.
    covariates : list of str
        Columns, such as age, that are always in the model and are never normalised.
    annotation : dict or None
        Each probe's gene symbol. Only the best probe of each gene in the training data is used,
        so that a budget of features counts genes, and equations show the symbols.
    on_unlike : {'raise', 'warn'}
        What predicting does with data on another scale than the training data, such as logarithms
        for raw values. A single wild value, an unseen category or many missing values only warn.

    Attributes
    ----------
    constructor_ : estimator
        The fitted constructor. It takes samples that are already normalised.
    classes_ : ndarray
        The classes, in sorted order.
    threshold_ : float or None
        The threshold in use. None predicts the most probable class.
    estimate_ : dict or None
        The cross-validated statistics that `gpfc fit` stored in the model file.

    See Also
    --------
    gpfc.extend.FeatureConstructor : Its attributes, such as `formulas_`, are the classifier's too.

    Examples
    --------
    >>> import gpfc
    >>> X, y = gpfc.load_dataset("srbct")
    >>> model = gpfc.FormulaClassifier(gpfc.BoostedGPFC(random_state=0)).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    >>> model.check(X[1::2] + 10).iloc[0]  # doctest: +ELLIPSIS
    "is on another scale than the training data, as in ...
    """

    classifier: Annotated[str, one_of(MODEL_CLASSIFIERS)] = "logistic"
    normalize: Annotated[str, one_of(NORMALIZATIONS)] | None = None
    class_weight: ClassWeights | None = None
    threshold: Share | None = None
    sensitivity: Share | None = None
    positive_class: Any = None
    calibrate: bool = False
    covariates: Sequence[str] = ()
    annotation: Mapping[str, str] | None = None
    on_unlike: Literal["raise", "warn"] = "raise"

    def __init__(self, constructor: Any, classifier: str = "logistic", **options: Any) -> None:
        self.constructor = constructor
        self._store_declared({"classifier": classifier, **options})

    def checked_parameters(self) -> dict[str, Any]:
        """Return the parameters besides `constructor`, or raise an error that names a bad one."""
        is_frozen = isinstance(self.constructor, FrozenEstimator)
        constructor = self.constructor.estimator if is_frozen else self.constructor
        if not isinstance(constructor, FeatureConstructor):
            raise GpfcError("constructor must be an estimator of gpfc, such as MultGPFC().")
        settings = checked_values(self)
        del settings["constructor"]
        given = [name for name in _NEED_LOGISTIC if settings[name] not in (None, False)]
        if given and self.classifier != "logistic":
            raise GpfcError(f"{given[0]} needs the classifier 'logistic'.")
        if self.threshold is not None and self.sensitivity is not None:
            raise GpfcError("sensitivity chooses the threshold. Give only one of the two.")
        if is_frozen and (self.calibrate or self.sensitivity is not None or self.annotation):
            raise GpfcError("calibrate, sensitivity and annotation need an unfitted constructor.")
        return settings

    def check_user_code(self) -> None:
        """Compile the constructor's `numba.njit` functions without running them."""
        self.constructor.check_user_code()

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search for formulas, and train the classifier on their values.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix of shape (n_samples, n_features)
            The training samples.
        y : array-like of shape (n_samples,)
            Their classes.
        sample_weight : array-like of shape (n_samples,), optional
            How much each sample counts in the classifier, and in a search that takes weights.
            Samples of weight 0 are left out.
        groups : array-like of shape (n_samples,), optional
            Groups, such as patients, that an inner cross-validation keeps together.

        Returns
        -------
        self
            The fitted classifier. If the fit fails or is interrupted, it stays as it was.
        """
        settings = self.checked_parameters()
        model, fitted, names = train(self.constructor, settings, X, y, sample_weight, groups)
        set_model(self, model, names, constructor_=fitted)
        return self

    @property
    def threshold_(self) -> float | None:
        return self._model.threshold

    @property
    def estimate_(self) -> dict[str, Any] | None:
        return self._model.estimate.model_dump() if self._model.estimate else None

    def predict(self, X: Any) -> np.ndarray:
        """Predict each sample's class.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix
            A DataFrame needs only `required_features_`, in any order.

        Returns
        -------
        ndarray of shape (n_samples,)
            The classes. Samples that are unlike the training data give an `UnlikeDataWarning`.

        Raises
        ------
        GpfcError
            If the data is on another scale than the training data, unless `on_unlike` is 'warn'.
        """
        values = self._checked_values(X, self.on_unlike)
        return self.classes_[self._model.classify(values).labels]

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        """Predict each sample's probability of each class.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probabilities, in the order of `classes_`.
        """
        values = self._checked_values(X, self.on_unlike)
        return np.asarray(self._model.classify(values).probabilities)

    @available_if(lambda self: self.classifier == "logistic")
    def decision_function(self, X: Any) -> Floats:
        """Compute the linear scores behind the probabilities.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, the log-odds of the second. With more, a score for each class.
        """
        values = self._checked_values(X, self.on_unlike)
        scores = self._model.classify(values).scores
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba_bounds(self, X: Any) -> tuple[Floats, Floats]:
        """Compute how low and how high each probability could be, given the missing values.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix
            As for `predict`.

        Returns
        -------
        lower, upper : ndarray of shape (n_samples, n_classes)
            They hold for any values within the columns' training ranges, and are no confidence
            interval. They are equal for a sample that lacks nothing.
        """
        values = self._checked_values(X, self.on_unlike)
        logistic = logistic_of(self._model, "A range of probabilities")
        leads = explanation.greatest_leads(self._model, logistic, values)
        return explanation.probability_bounds(leads)

    def explain(self, X: Any) -> pd.DataFrame:
        """Give each formula's contribution to each sample's score.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix
            As for `predict`.

        Returns
        -------
        DataFrame
            A column per feature of `transform`, and `intercept`. With two classes a row adds up to
            the log-odds of the positive class. With more, it adds up to the lead of the predicted
            class's score over the mean of the others.
        """
        values, model = self._checked_values(X, self.on_unlike), self._model
        logistic, labels = logistic_of(model, "An explanation"), model.classify(values).labels
        explained = np.full_like(labels, model.positive) if len(self.classes_) == 2 else labels
        terms = explanation.contributions(logistic, padded(model.features(values)), explained)
        names = [*self.get_feature_names_out(), "intercept"]
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(terms[:, -len(names) :], index, names)

    def equation(self, format: str = "text") -> str | bytes:
        """Write the whole model in the data's own units, with its treatment of missing values.

        Parameters
        ----------
        format : {'text', 'latex', 'python', 'r', 'excel'}, default='text'
            The first two are for reading. The others compute `predict_proba` without gpfc, and
            refuse a sample that is unlike the training data.

        Returns
        -------
        str or bytes
            The text, or with 'excel' the bytes of an .xlsx file.
        """
        check_is_fitted(self)
        checked_value("format", Annotated[str, one_of(FORMATS)], format)
        write = pkgutil.resolve_name(f"gpfc.model.equation.{FORMATS[format]}")
        return write(Equation.of(self._model))

    def transform(self, X: Any) -> Floats:
        """Compute the features that the classifier sees.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples, n_features_out)
            The constructor's features, followed by any covariates.
        """
        values = self._checked_values(X)
        return self._model.features(values)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.constructor, FeatureConstructor | FrozenEstimator):
            tags.input_tags = get_tags(self.constructor).input_tags
        return tags
