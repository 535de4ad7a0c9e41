"""Formats whose columns have types: Parquet, Stata, SPSS, SAS and R, each through its library."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gpfc.errors import GpfcError
from gpfc.io.cells import Cells
from gpfc.io.formats.opening import from_extra, naming_damage
from gpfc.io.grid import Grid, require_size, require_text_size, text_array
from gpfc.io.options import Options
from gpfc.io.rows import ROW_NAMES
from gpfc.io.spelling import option
from gpfc.wording import listed

# R stores a date as days, and a time as seconds, since 1970.
_R_TIMES = {
    "Date": lambda days, _: pd.to_datetime(np.ma.filled(days * 1.0, np.nan), unit="D"),
    "POSIXct": lambda seconds, _: pd.to_datetime(np.ma.filled(seconds * 1.0, np.nan), unit="s"),
}
# A value label that says why a number is missing.
_NO_ANSWER = re.compile(
    r"(?i)\b(missing|refus\w+|declined|unknown|skipped|inapplicable|iap|dk|n/?a|do(n.?t| not) know"
    r"|no (answer|response|data)"
    r"|not (applicable|answered|asked|available|done|measured|recorded))\b"
)


def text_of(value: Any, decimal: str = ".") -> str:
    """Return a value as text. A float has every digit that it needs, so no value changes."""
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0").replace(".", decimal)
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value)


def read_parquet(path: Path, options: Options) -> Grid:
    with pq.ParquetFile(path) as file:
        require_size(file.metadata.num_rows, file.metadata.num_columns)
        schema = file.schema_arrow
    # As dictionaries, texts that repeat take no room until their size has been checked.
    texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
    with pq.ParquetFile(path, read_dictionary=texts) as file:
        table = file.read()
    index = (schema.pandas_metadata or {}).get("index_columns", [])  # pandas stores it last
    is_data = [name not in index for name in schema.names]
    order = sorted(range(len(schema)), key=is_data.__getitem__)
    table, types = table.select(order), schema.types
    return _grid(
        [ROW_NAMES if name.startswith("__index_level_") else name for name in table.column_names],
        table.columns,
        options,
        categorical={i for i, column in enumerate(order) if pa.types.is_dictionary(types[column])},
        indexes={i for i, name in enumerate(table.column_names) if name in index},
    )


def read_stata(path: Path, options: Options) -> Grid:
    with warnings.catch_warnings(action="ignore"):  # of labels that cover only some values
        codes, labelled = (pd.read_stata(path, convert_categoricals=c) for c in (False, True))
    labels = {
        name: {c: v for c, v in zip(codes[name], values, strict=True) if isinstance(v, str)}
        for name, values in labelled.select_dtypes("category").items()
    }
    return _labelled_grid(codes, labels, options)


def read_spss_or_sas(path: Path, options: Options) -> Grid:
    """Read the file. Values that SPSS declares as missing are missing."""
    library = from_extra("pyreadstat", "stats", path)
    kind = {".zsav": "sav", ".xpt": "xport"}.get(path.suffix.lower(), path.suffix.lower()[1:])
    reader = getattr(library, f"read_{kind}")
    encoding = {"encoding": options.encoding} if options.encoding and kind != "por" else {}
    with naming_damage(path, library.ReadstatError, library.PyreadstatError):
        _, about = reader(str(path), metadataonly=True, **encoding)
        require_size(about.number_rows or 0, about.number_columns)
        frame, about = reader(str(path), **encoding)
    return _labelled_grid(frame, about.variable_value_labels, options)


def _labelled_grid(frame: pd.DataFrame, labels: Mapping[str, dict], options: Options) -> Grid:
    """Return a table in which a column is categorical if each of its values has a label."""
    notes = []
    for name, of_value in labels.items():
        values = set(frame[name].dropna()) - {""}
        if values <= of_value.keys():
            frame[name] = frame[name].map(of_value).astype("category")
        elif used := sorted(values & of_value.keys()):
            gaps = [value for value in used if _NO_ANSWER.search(of_value[value])]
            frame[name] = frame[name].mask(frame[name].isin(gaps))
            shown = [
                f"{text_of(value)} is {of_value[value]!r}{' (read as missing)' * (value in gaps)}"
                for value in used[:10]
            ]
            notes.append(
                f"Only some values of {name!r} have labels, so it keeps its codes: "
                f"{', '.join(shown)}. If another means missing, name it in "
                f"{option('missing_values')}."
            )
    return _frame_grid(frame, options, notes=notes)


def read_r(path: Path, options: Options) -> Grid:
    """Read the one data frame or matrix in a file. Vectors beside it can be the target."""
    library = from_extra("rdata", "stats", path)
    with warnings.catch_warnings(action="ignore"), naming_damage(path, AssertionError):
        parsed = library.parser.parse_file(path, extension=path.suffix.lower())
        classes = library.conversion.DEFAULT_CLASS_MAP | _R_TIMES
        stored = library.conversion.convert(
            parsed, classes, default_encoding=options.encoding or "utf-8"
        )
    objects = dict(_r_objects(stored, ""))
    tables = [name for name, value in objects.items() if getattr(value, "ndim", 0) == 2]
    if not tables:
        raise GpfcError(
            "It holds no data frame or matrix. Save one with saveRDS; for a Bioconductor object, "
            f"save exprs(x) or assay(x), and give pData(x) or colData(x) as {option('labels')}."
        )
    name = tables[0] if len(tables) == 1 and options.sheet is None else options.sheet
    if name not in tables:
        raise GpfcError(f"It holds the tables {listed(tables)}. Choose one with {option('sheet')}.")
    frame = _r_frame(objects[name])
    has_names = not frame.index.equals(pd.RangeIndex(1, len(frame) + 1))
    if has_names or (options.genes_in_rows and not isinstance(objects[name], pd.DataFrame)):
        frame = frame.reset_index(names="row name" if ROW_NAMES in frame else ROW_NAMES)
        grid = _frame_grid(frame, options, indexes={0})
    else:
        grid = _frame_grid(frame, options)
    n_samples = objects[name].shape[options.genes_in_rows]
    for key, vector in objects.items():
        if getattr(vector, "shape", None) == (n_samples,):
            texts = [text_of(value) for value in pd.Series(vector).astype(object)]
            if options.genes_in_rows:
                grid.column_annotations[key] = [""] * (len(grid.names) - n_samples) + texts
            else:
                grid.annotations[key] = text_array(texts)
    return grid


def _r_objects(stored: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Yield the objects in nested lists, under names such as `khan$x`."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            yield from _r_objects(value, f"{name}${key}" if name else str(key))
    else:
        yield name, stored


def _r_frame(table: Any) -> pd.DataFrame:
    """Return a matrix as a data frame, whose rows count from 1 unless they have names."""
    if isinstance(table, pd.DataFrame):
        return table
    require_size(*table.shape)
    names = (
        [table.coords.get(axis) for axis in table.dims] if hasattr(table, "dims") else [None] * 2
    )
    return pd.DataFrame(
        table if isinstance(table, np.ndarray) else table.data,
        index=pd.RangeIndex(1, len(table) + 1) if names[0] is None else names[0].data,
        columns=[f"V{i + 1}" for i in range(table.shape[1])] if names[1] is None else names[1].data,
    )


def _frame_grid(frame: pd.DataFrame, options: Options, **known: Any) -> Grid:
    require_size(*frame.shape)
    categorical = {i for i, kind in enumerate(frame.dtypes) if kind == "category"}
    columns = (pa.chunked_array([_as_arrow(values)]) for _, values in frame.items())
    return _grid([*map(str, frame.columns)], columns, options, categorical=categorical, **known)


def _as_arrow(values: pd.Series) -> pa.Array:
    if values.dtype.kind in "fiu":
        return pa.array(values)
    codes, distinct = pd.factorize(values)
    texts = pa.array(map(text_of, distinct), pa.string())
    return pa.DictionaryArray.from_arrays(codes, texts, mask=codes < 0)


def _grid(
    names: list[str], columns: Iterable[pa.ChunkedArray], options: Options, **known: Any
) -> Grid:
    """Return typed columns as text, so that the same rules apply to them as to a CSV file."""
    parts, n_bytes = [pa.array([], pa.string())], 0
    for chunk in (chunk for column in columns for chunk in column.chunks):
        if pa.types.is_dictionary(chunk.type):
            levels = _as_text(chunk.dictionary, options.decimal or ".")
            size = pc.sum(pc.binary_length(levels).take(chunk.indices)).as_py()
            require_text_size(n_bytes + (size or 0))
            parts.append(levels.take(chunk.indices).fill_null(""))
        else:
            parts.append(_as_text(chunk, options.decimal or "."))
        n_bytes += parts[-1].nbytes - 4 * len(chunk)
        require_text_size(n_bytes)
    flat = pa.concat_arrays(parts)
    n_rows = len(flat) // max(1, len(names))
    cells = Cells.by_rows(flat, len(names), n_rows).transposed()
    return Grid(names, cells, range(1, n_rows + 1), **known)


def _as_text(values: pa.Array, decimal: str) -> pa.Array:
    if pa.types.is_floating(values.type):
        numbers = values.cast(pa.float64())
        texts = numbers.cast(pa.string())
        # Arrow writes large whole numbers, such as ids, with an exponent.
        is_large = pc.match_substring(texts, "e+").fill_null(False)
        if pc.any(is_large).as_py():
            in_full = pa.array(map(text_of, numbers.filter(is_large).to_pylist()), pa.string())
            texts = pc.replace_with_mask(texts, is_large, in_full)
        texts = texts if decimal == "." else pc.replace_substring(texts, ".", decimal)
    elif pa.types.is_integer(values.type) or values.type in (pa.string(), pa.large_string()):
        texts = pc.utf8_trim_whitespace(values.cast(pa.string()))
    else:
        texts = pa.array([text_of(value).strip() for value in values.to_pylist()], pa.string())
    return texts.fill_null("")
