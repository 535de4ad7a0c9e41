"""IGPMFC (Tran, Zhang, Andreae and Xue, 2016)."""

from gpfc.methods.base.interval_parameters import IntervalParameters
from gpfc.methods.gpmfc import GPMFC


class IGPMFC(IntervalParameters, GPMFC):
    """GPMFC for tables with missing values (NaN), in `fit` and in `transform`.

    A missing value stands for an interval of its column's training values, and formulas are
    evaluated in interval arithmetic. `transform` returns each result's midpoint, and
    `transform_bounds` its two ends. On complete data the result is that of GPMFC. The method is
    from Tran, Zhang, Andreae and Xue, GECCO 2016.

    Parameters
    ----------
    feature_intervals : {'marginal', 'conditional'}
        Whether a missing value's interval is the same for every sample, or is centred on an
        estimate from up to five related columns. New samples must then have those columns too.
    feature_coverage : float
        The share of a column's values that its intervals hold. At 0, a missing value stands for
        one number: the median, or the conditional estimate.
    divisor_spanning_zero : {'auto', 'keep', 'reject'}
        Whether a formula gets the worst fitness if, on a training sample, it divides by an interval
        that contains zero. 'auto' rejects it with conditional intervals, and otherwise keeps it.

    See Also
    --------
    gpfc.extend.FeatureConstructor : The parameters and attributes that every method has.
    gpfc.GPMFC : The parameters of the fitness and of the constants.

    Examples
    --------
    >>> import gpfc
    >>> X, y = gpfc.load_dataset("srbct")
    >>> X = X.mask(X > 1.5)  # makes some values missing
    >>> model = gpfc.IGPMFC(population_size=50, generations=3, random_state=0).fit(X, y)
    >>> lower, upper = model.transform_bounds(X)
    >>> bool((lower <= upper).all())
    True

    Conditional intervals are narrowed by the sample's other values:

    >>> model = model.set_params(feature_intervals="conditional").fit(X, y)
    >>> set(model.selected_features_) < set(model.required_features_)
    True
    """

    def accepts_missing_values(self) -> bool:
        return True
