"""The layout of a results folder, and the columns of its four tables."""

from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from gpfc.errors import GpfcError

FORMAT_VERSION = 1
VERSION_KEY = b"gpfc_format_version"
CONFIGS = "configs"  # the settings and versions behind each `config` hash
CONFIG_LENGTH = 12
CONFIG_KEYS = {"revision", "data_sha256", "cv_folds", "changed_parameters", "parameters"}
PENDING = "pending"  # a sweep's plan, and the finished runs that are not in the tables yet
PLAN = "plan.json"
RUN_SUFFIX = ".run.json"

# One run's rows, without their key columns, by table.
Rows = dict[str, list[dict[str, Any]]]


class RunKey(NamedTuple):
    dataset: str
    method: str
    impute: str
    missing_rate: float
    permuted: bool
    cv_seed: int
    config: str
    seed: int
    fold: int


KEY = list(RunKey._fields)
SETUP = KEY[:-2]  # what the runs of all seeds and folds share
_TEXT, _WHOLE, _REAL = pa.string(), pa.int64(), pa.float64()
_ARROW_TYPES = {str: _TEXT, int: _WHOLE, float: _REAL, bool: pa.bool_()}


def _schema(**columns: pa.DataType) -> pa.Schema:
    key = {name: _ARROW_TYPES[kind] for name, kind in RunKey.__annotations__.items()}
    return pa.schema(key | columns, metadata={VERSION_KEY: str(FORMAT_VERSION)})


SCHEMAS = {
    "scores": _schema(
        feature_set=_TEXT,
        classifier=_TEXT,
        n_features=_WHOLE,
        accuracy=_REAL,
        balanced_accuracy=_REAL,
        train_accuracy=_REAL,
        auc=_REAL,
        model_size=_WHOLE,
    ),
    "individuals": _schema(
        fitness=_REAL,
        formulas=pa.list_(_TEXT),
        selected=pa.list_(_TEXT),
        model=_TEXT,
        random_state=_WHOLE,
        evaluations=_WHOLE,
        search_seconds=_REAL,
        sample_classes=pa.list_(_TEXT),
        sample_tested=pa.list_(pa.bool_()),
        sample_outputs=pa.list_(pa.list_(_REAL)),
    ),
    "history": _schema(
        search=_WHOLE, generation=_WHOLE, best_fitness=_REAL, mean_size=_REAL, distinct=_REAL
    ),
    "predictions": _schema(
        feature_set=_TEXT, classifier=_TEXT, row=_WHOLE, actual=_TEXT, predicted=_TEXT
    ),
}

# The columns that identify a row. Tables are sorted by them.
ROW_IDENTITY = {
    "scores": [*KEY, "feature_set", "classifier"],
    "individuals": KEY,
    "history": [*KEY, "search", "generation"],
    "predictions": [*KEY, "feature_set", "classifier", "row"],
}


def table_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.parquet"


def require_known_version(version: int, file: Path) -> None:
    if version > FORMAT_VERSION:
        raise GpfcError(
            f"{file} has format version {version}, and this gpfc reads up to {FORMAT_VERSION}. "
            "Upgrade gpfc."
        )
