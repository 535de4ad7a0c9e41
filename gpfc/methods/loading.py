"""Reading a saved model back into its estimator."""

import os
import re
from pathlib import Path

from gpfc.errors import GpfcError, unknown
from gpfc.methods.base import FeatureConstructor
from gpfc.methods.gpfc import GPFC
from gpfc.methods.gpmfc import GPMFC
from gpfc.methods.igpmfc import IGPMFC
from gpfc.methods.model import Model
from gpfc.methods.multgpfc import MultGPFC

ESTIMATORS: dict[str, type[FeatureConstructor]] = {
    estimator.__name__: estimator for estimator in (GPFC, GPMFC, IGPMFC, MultGPFC)
}


def load(source: str | os.PathLike[str]) -> FeatureConstructor:
    """Return the fitted estimator in a file written by `save`, or in such a file's text.

    The `model` column of `individuals.parquet` holds that text. Loading runs no code from it.
    """
    is_text = isinstance(source, str) and re.match(r'\s*{\s*"', source)
    model = Model.from_json(str(source) if is_text else Path(source).read_bytes())
    if model.method not in ESTIMATORS:
        raise unknown("method", model.method, ESTIMATORS)
    estimator = ESTIMATORS[model.method]()
    if extra := model.parameters.keys() - estimator.get_params().keys():
        raise GpfcError(f"This model has the unknown parameter {min(extra)!r}. Upgrade gpfc.")
    settings = {k: tuple(v) if isinstance(v, list) else v for k, v in model.parameters.items()}
    return estimator.set_params(**settings)._adopt(model)
