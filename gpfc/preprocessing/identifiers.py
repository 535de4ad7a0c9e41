"""Finding the columns of a DataFrame that name or date its samples, and so are no features.

As features they would let a model learn its training samples by heart, and put their names into
its file. The rules are the reader's, except that a column of numbers always stays.
"""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpfc.io.columns import DATE, MOST_LEVELS
from gpfc.io.names import ID_NAME, words_of
from gpfc.io.subjects import SUBJECT_NAME


def identifier_columns(X: pd.DataFrame) -> list[str]:
    """Return the columns of dates, text ids and free text."""
    others = X.dtypes[~X.dtypes.map(pd.api.types.is_numeric_dtype).astype(bool)]
    return [name for name in others.index if _identifies(name, X[name].dropna())]


def _identifies(name: str, column: pd.Series) -> bool:
    """The dtype `category` declares a feature, unless nearly each sample has its own value."""
    is_declared = isinstance(column.dtype, pd.CategoricalDtype)
    distinct = pd.Series(column.astype(object).unique(), dtype=object)
    kind = pd.api.types.infer_dtype(distinct)
    if kind in ("date", "datetime", "datetime64", "period"):
        return not is_declared
    words = distinct[pd.to_numeric(distinct.astype(str), errors="coerce").isna()].astype(str)
    if words.empty or kind in ("boolean", "timedelta"):
        return False
    is_named = ID_NAME.fullmatch(name) or SUBJECT_NAME.fullmatch(words_of(name))
    if is_named and not is_declared:
        return True
    if 2 * len(words) <= len(distinct):
        return False  # numbers with stray words, which are refused later
    most_levels = max(5, len(column) // 2)
    if is_declared:
        return len(distinct) > most_levels
    is_date = pc.match_substring_regex(pa.array(words[:1000].tolist(), pa.string()), DATE)
    return len(distinct) > min(MOST_LEVELS, most_levels) or pc.mean(is_date).as_py() >= 0.8
