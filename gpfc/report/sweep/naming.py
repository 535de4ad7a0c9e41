"""Names for what a report compares, made of the settings in which things differ.

A *task* is a data set with its missing values, its labels and its protocol. An *arm* is a method
with its parameters and imputation. A *problem* is a task with all its splits into folds, or with
one of them where `pooling` keeps the splits apart.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

import pandas as pd

from gpfc.datasets.folders import without_extensions

Settings = Mapping[str, Any]
METHOD_ORDER = ("baseline", "gpfc", "gpmfc", "igpmfc", "multgpfc", "cdfc", "robust", "boosted")


def named(configurations: pd.DataFrame) -> pd.DataFrame:
    """Add `task` and `arm` to rows that have an `origin`, the key columns and their `settings`."""
    rows = list(configurations.itertuples())
    bases = [row.dataset + ", labels permuted" * row.permuted for row in rows]
    tasks = _told_apart(bases, bases, map(_task_settings, rows), ", ")
    methods = [row.method + f" impute={row.impute}" * (row.impute != "none") for row in rows]
    arms = _told_apart(methods, tasks, map(_method_settings, rows), " ")
    arms = _told_apart(arms, tasks, ({"in": row.origin} if row.origin else {} for row in rows), " ")
    arms = _told_apart(arms, tasks, ({"config": row.config} for row in rows), " ")
    return configurations.assign(task=tasks, arm=arms)


def _task_settings(row: Any) -> Settings:
    return {
        "missing.rate": row.missing_rate,
        **_missing_values(row),
        "": protocol(row.settings),
        "data": row.settings["data_sha256"][:8],
    }


def _missing_values(row: Any) -> Settings:
    """Return how values were removed, if any were."""
    if not row.missing_rate:
        return {}
    return {
        "missing.rate": row.missing_rate,
        "missing.features": row.settings.get("missing_features", "all"),
        "missing.mechanism": row.settings.get("missing_mechanism", "mcar"),
    }


def chosen_settings(setup: Any) -> str:
    """Return a setup's protocol, missing values and changed parameters, even if all share them."""
    split = {"cv.seed": setup.cv_seed} if setup.cv_seed and setup.splits == 1 else {}
    chosen = {**split, **_missing_values(setup), **setup.settings["changed_parameters"]}
    return f"{protocol(setup.settings)} {assignments(chosen)}".strip()


def assignments(settings: Settings) -> str:
    return " ".join(f"{key}={spelt(value)}" for key, value in settings.items())


def protocol(settings: Settings) -> str:
    """Return how a configuration splits its data, as the command line says it."""
    if "test_size" in settings:
        return f"cv.test_size={settings['test_size']}"
    return "test file" if "test_rows" in settings else f"cv.folds={settings['cv_folds']}"


def _method_settings(row: Any) -> Settings:
    sources = [digest[:8] for digest in row.settings.get("sources_sha256", [])]
    parameters = row.settings["parameters"] | {"n_jobs": None, "verbose": None}
    return parameters | {"revision": row.settings["revision"], "source": sources}


def _told_apart(
    names: list[str], scopes: Iterable[Hashable], settings: Iterable[Settings], separator: str
) -> list[str]:
    """Add to each name the settings that differ between rows with that name in the same scope.

    A setting with an empty key is written as its value alone.
    """
    settings = list(settings)
    seen: dict[tuple[str, Hashable, str], set[str]] = defaultdict(set)
    for name, scope, own in zip(names, scopes, settings, strict=True):
        for key, value in own.items():
            seen[name, scope, key].add(spelt(value))
    differing = {(name, key) for (name, _, key), values in seen.items() if len(values) > 1}
    return [
        separator.join(
            [name]
            + [
                f"{k}={spelt(v)}".removeprefix("=")
                for k, v in own.items()
                if (name, k) in differing
            ]
        )
        for name, own in zip(names, settings, strict=True)
    ]


def titles(setups: pd.DataFrame) -> dict[str, str]:
    """Return each task and problem as a reader sees it: without the extensions of its file.

    They stay where two data sets would otherwise get the same title.
    """
    stems = {name: without_extensions(name) for name in setups.dataset.unique()}
    counts = Counter(stems.values())
    return {
        name: stems[row.dataset] + name.removeprefix(row.dataset)
        if counts[stems[row.dataset]] == 1
        else name
        for row in setups.itertuples()
        for name in (row.task, row.problem)
    }


def classifier_names(ids: Iterable[str]) -> dict[str, str]:
    """Return a name for each classifier's id. Its hash stays only if another has the same name."""
    names = {id: re.sub("@[0-9a-f]+$", "", id) for id in ids}
    counts = Counter(names.values())
    return {id: name if counts[name] == 1 else id for id, name in names.items()}


def spelt(value: Any) -> str:
    """Return a value as it is written on the command line."""
    if isinstance(value, list):
        return f"[{','.join(map(spelt, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{spelt(item)}" for key, item in value.items()) + "}"
    return (
        "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    )


def span(numbers: Collection[int]) -> str:
    """Return the least and the greatest of some whole numbers, or the one that they all are."""
    return " to ".join(map(str, sorted({min(numbers), max(numbers)})))


def file_names(texts: Iterable[str]) -> dict[str, str]:
    """Return a distinct name for each text that is safe in the name of a file."""
    names: dict[str, str] = {}
    for text in texts:
        name = re.sub("[^a-z0-9]+", "_", text.lower()).strip("_")[:80]
        names[text] = f"{name}-{len(names)}" if name in names.values() else name
    return names
