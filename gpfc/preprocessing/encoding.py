"""One-hot encoding of a DataFrame's categorical columns, under the names `column=category`."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from gpfc.errors import GpfcError
from gpfc.io.categories import indicator_names, indicators, key_of

MOST_CATEGORIES = 1_000
Categories = Mapping[str, Sequence[str]]  # by the name of their column


def as_texts(column: pd.Series) -> list[str | None]:
    """Return each value as text, or None where it is missing."""
    return [
        None if is_missing else str(value)
        for value, is_missing in zip(column.tolist(), column.isna().tolist(), strict=True)
    ]


def learn_categories(X: pd.DataFrame) -> dict[str, list[str]]:
    """Return the categories of each column that holds text or has the dtype `category`."""
    found = {}
    for name, dtype in X.dtypes.items():
        is_declared = isinstance(dtype, pd.CategoricalDtype)
        if is_declared or (pd.api.types.is_string_dtype(dtype) and _holds_words(name, X[name])):
            spellings = sorted(map(str, X[name].dropna().unique()), reverse=True)
            found[name] = sorted({key_of(text): text for text in spellings}.values())
            if len(found[name]) > MOST_CATEGORIES:
                raise GpfcError(
                    f"The column {name!r} has {len(found[name]):,} categories, and the limit is "
                    f"{MOST_CATEGORIES:,}. Leave it out if it is an identifier, or merge some."
                )
    return found


def _holds_words(name: str, column: pd.Series) -> bool:
    values = column.dropna().astype(object)  # in an Arrow column, a NaN would not be missing
    is_word = pd.to_numeric(values, errors="coerce").isna()
    if 0 < values[is_word].nunique() < values[~is_word].nunique() / 2:
        raise GpfcError(
            f"The column {name!r} holds numbers, but also {values[is_word].iloc[0]!r}. Make such "
            "cells NaN or, if the column is categorical, give it the dtype 'category'."
        )
    return bool(is_word.any())


def one_hot(column: pd.Series, categories: Sequence[str]) -> pd.DataFrame:
    """Return a column per category: 1 where a sample has it, NaN if it has none, and else 0."""
    codes, distinct = pd.factorize(column)  # a missing value has the code -1, the last row below
    values = indicators([*map(str, distinct), None], categories)[codes]
    return pd.DataFrame(values, column.index, indicator_names(str(column.name), categories))


def encoded(X: pd.DataFrame, categories: Categories) -> pd.DataFrame:
    """Return `X` with each of those columns replaced, in its place, by its indicators."""
    if not categories:
        return X
    parts = [one_hot(X[n], categories[n]) if n in categories else X[[n]] for n in X.columns]
    return pd.concat(parts, axis=1)


def indicator_sources(names: Sequence[str], categories: Categories) -> np.ndarray:
    """Return, for each feature, the column that it was encoded from, or else None."""
    sources = {
        name: column for column, own in categories.items() for name in indicator_names(column, own)
    }
    return np.array([sources.get(name) for name in names], dtype=object)


def categories_read(names: Sequence[str], categories: Categories) -> Categories:
    """Return the categories of the columns that some features were encoded from."""
    encoded = set(indicator_sources(names, categories))
    return {column: own for column, own in categories.items() if column in encoded}
