"""What the runs of all seeds and folds share, and the hash that stands for it in their keys."""

import platform
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import packages_distributions, version
from typing import Any

from gpfc.evaluation.dataset import Dataset
from gpfc.evaluation.estimators import parts_of
from gpfc.evaluation.protocols import Splitting
from gpfc.experiment.choices import Method
from gpfc.results.schema import config_hash
from gpfc.version import __version__

_LIBRARIES = ("numba", "numpy", "scikit-learn", "scipy")


@dataclass(frozen=True)
class Configuration:
    """One method on one data set, with the protocol of its evaluation."""

    dataset: str
    method: Method
    splitting: Splitting
    permuted: bool
    missing_rate: float
    missing_features: tuple[int, ...] | None  # those that lose values; None for all
    missing_mechanism: str
    impute: str

    def identity(self, data: Dataset) -> dict[str, Any]:
        """Return what fixes a run's result, apart from the other columns of its key."""
        identity = {
            "revision": 1,  # unless the method has a later one
            "data_sha256": data.digest,
            **self.splitting.identity(data),
            **self.method.identity,
        }
        if self.missing_rate and self.missing_features is not None:
            identity["missing_features"] = self.missing_features
        if self.missing_rate and self.missing_mechanism != "mcar":
            identity["missing_mechanism"] = self.missing_mechanism
        return identity

    def hash(self, data: Dataset) -> str:
        """Return the value of the `config` column."""
        return config_hash(self.identity(data))

    def description(self, data: Dataset) -> dict[str, Any]:
        """Return what the results folder records about the hash."""
        return {
            "dataset": self.dataset,
            "method": self.method.name,
            **self.identity(data),
            "changed_parameters": self.method.changed_parameters,
            "parameters": self.method.parameters,
            "searches": self.method.is_constructor,
            "n_samples": len(data.labels),
            "n_features": data.X.shape[1],
            "classes": data.classes,
            "versions": {
                "gpfc": __version__,
                "python": platform.python_version(),
                **{name: version(name) for name in (*_LIBRARIES, *self._other_libraries())},
            },
        }

    def _other_libraries(self) -> list[str]:
        modules = {type(part).__module__ for part in parts_of(self.method.unfitted)}
        packages = {module.partition(".")[0] for module in modules} - {"gpfc", "sklearn"}
        return sorted(name for package in packages for name in _distributions().get(package, []))


@cache
def _distributions() -> Mapping[str, list[str]]:
    return packages_distributions()
