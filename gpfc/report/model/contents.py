"""What a model's report is made from."""

from dataclasses import dataclass

import pandas as pd

from gpfc.classifiers.base import Predictions
from gpfc.compiled import Ints
from gpfc.model.estimate import Estimate
from gpfc.model.model import Model


@dataclass(frozen=True)
class ModelReport:
    """A model, the labelled samples that it was judged on, and how it fared."""

    name: str  # of the data file
    model: Model
    estimate: Estimate
    panel: pd.DataFrame  # the samples' values in the columns that the model reads
    actual: Ints
    predictions: list[Predictions]  # held out; one for each repeat
    cautions: list[str]  # what reading and checking the data found

    @property
    def is_cross_validated(self) -> bool:
        return self.estimate.n_folds is not None
