"""From a user's file to features, labels, groups, and a log of what was read."""

import os
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from gpfc.errors import GpfcError, printable
from gpfc.io import binding
from gpfc.io.categories import indicator_names
from gpfc.io.columns import COUNTER, Features, all_features, exclude_identifiers, sources_in
from gpfc.io.covariates import covariate_features, model_features, named_covariates, side_by_side
from gpfc.io.formats import read_grid
from gpfc.io.grid import Grid
from gpfc.io.grouping import kept_together
from gpfc.io.labels import add_labels
from gpfc.io.leaks import refuse_leaks
from gpfc.io.names import choices, find, find_column, first_row_is_data, no_header_advice
from gpfc.io.numbers import parse_numbers
from gpfc.io.options import OPTIONS, Options
from gpfc.io.read_log import column_notes, summary
from gpfc.io.rows import ROW_NAMES
from gpfc.io.spelling import as_argument, option, options_spelled
from gpfc.io.subjects import repeats, subject_columns
from gpfc.io.targets import groups_of, labels_of
from gpfc.io.tools import apply_to_samples_in_rows
from gpfc.io.transpose import transposed
from gpfc.wording import listed


@dataclass(frozen=True)
class UserTable:
    X: pd.DataFrame  # its index has a name if it holds sample ids
    y: pd.Series | None
    groups: pd.Series | None  # named after their column, unless gpfc has found them
    read_log: list[str]  # lines that are safe to print
    covariates: list[str] = field(default_factory=list)  # the features that they have become
    subjects: dict[str, pa.Array] = field(default_factory=dict)  # the columns that may name them
    groups_are_declined: bool = False
    genes_in_rows: bool = False


def read_table(
    path: str | os.PathLike[str],
    target: str | None = None,
    *,
    labels: str | os.PathLike[str] | None = None,
    labels_id_column: str | None = None,
    join: Literal["one-to-one", "many-to-one", "order"] = "one-to-one",
    classes: Sequence[str] | Mapping[str, str] = (),
    groups: str | None = None,
    covariates: Sequence[str] = (),
    genes_in_rows: bool = False,
    gene_column: str | None = None,
    sample_columns: str | None = None,
    sheet: str | None = None,
    id_column: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    nominal: Sequence[str] = (),
    missing_values: Sequence[str] = (),
    read_limits: bool = False,
    header_row: int | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    columns: Sequence[str] | None = None,
    verbose: bool = True,
) -> tuple[pd.DataFrame, pd.Series | None]:
    """Read a file as a table of features and a series of class labels.

    Identifiers, subjects, dates and free text are set aside, and categorical columns are one-hot
    encoded. docs/files.md has the formats and the rules.

    Parameters
    ----------
    path : str or path
        The file, such as CSV, TSV, a workbook, Parquet, ARFF, GCT or a GEO series matrix.
    target : str, optional
        The column of class labels. Samples without a label are left out.
    labels : str or path, optional
        A CLS file, or a table that is joined by sample name. `target` and `groups` can name its
        columns. If it has just one besides the names, that is the target.
    labels_id_column : str, optional
        The column of sample names in the labels file.
    join : {"one-to-one", "many-to-one", "order"}, default "one-to-one"
        With "many-to-one", several samples may take the row that a part of their name matches.
        With "order", the rows of the labels file are paired with the samples by position.
    classes : list of str or dict, optional
        The classes to keep. An item "old=new", or a dict from old names to new ones, renames
        classes, and so can merge them.
    groups : str, optional
        A column, such as the patient or batch, whose groups cross-validation should keep together.
    covariates : list of str, optional
        Columns of the labels file, or a format's annotations of the samples, to use as features.
    genes_in_rows : bool, default False
        Whether each row is a feature and each column a sample.
    gene_column : str, optional
        The column that names those rows. The default is the first.
    sample_columns : str, optional
        A pattern such as "iBAQ *" for the columns that are those samples.
    sheet : str, optional
        The sheet of a workbook, or the object in an R file, if several hold tables.
    id_column : str, optional
        The column of sample ids.
    ignore : list of str, optional
        Columns to leave out.
    keep : list of str, optional
        Columns to use as features although they seem to give the class away, or to be ids.
    nominal : list of str, optional
        Columns to one-hot encode, even if they hold numbers or dates.
    missing_values : list of str, optional
        Further spellings of a missing value, such as "n.d." or -999.
    read_limits : bool, default False
        Whether to read a detection limit such as "<0.01" as that number.
    header_row : int, optional
        The row of column names, counted from 1. With 0, the columns are called x0, x1 and so on.
    delimiter, decimal : str, optional
        The character between cells and the decimal mark, if the file leaves them in doubt.
    encoding : str, optional
        The encoding of text files that are not UTF-8, UTF-16 or Windows-1252.
    columns : list of str, optional
        Read only these features. For new samples, give a model's `required_features_`.
    verbose : bool, default True
        Whether to print a log of what was read, with any warnings, to stderr.

    Returns
    -------
    X : DataFrame of float
        The features, with NaN for a missing value. The index holds the sample ids, and any
        `groups` as a further level of that name.
    y : Series of str, or None
        The labels, or None if neither `target`, `labels` nor the file's format names any.

    Raises
    ------
    GpfcError
        If the file cannot be read without guessing, or a column gives the class away. The message
        says which option settles it.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "patients.csv")
    ...     _ = path.write_text("id,TP53,sex,state\\nP1,1.5,f,ill\\nP2,NA,m,well\\n")
    ...     X, y = read_table(path, target="state", verbose=False)
    >>> X.loc["P2"].to_dict()
    {'TP53': nan, 'sex=f': 0.0, 'sex=m': 1.0}
    >>> y.tolist()
    ['ill', 'well']
    """
    given = {name: value for name, value in locals().items() if name in OPTIONS}
    with options_spelled(as_argument):
        wanted = None if columns is None else [*columns]
        table = read(Path(path).expanduser(), Options.checked(**given), wanted)
    if verbose:
        print("\n".join(table.read_log), file=sys.stderr)
    X, y = table.X, table.y
    if table.groups is not None:
        index = X.index if X.index.name != table.groups.name else X.index.rename(None)
        X.index = pd.MultiIndex.from_arrays([index, table.groups])
        y = None if y is None else y.set_axis(X.index)
    return X, y


def read(
    path: Path,
    options: Options,
    wanted: Sequence[str] | None = None,
    needs_labels: bool = False,
    for_saving: bool = False,
    in_formulas: Collection[str] | None = None,
    if_present: Collection[str] = (),
) -> UserTable:
    """Read a table for training or, with `wanted`, only the features that a model reads.

    With `wanted`, labels are read only if the options name any or `needs_labels` is set. A caller
    that needs labels will score predictions, so it also gets the groups that nobody asked for.
    `for_saving` says that the model will meet other files: columns that are constant are left out,
    and no repeated name stays bare. `in_formulas` is as in `read_new_samples`. Columns of numbers
    that are named in `if_present` are read along with `wanted`.

    For training, `X.attrs["categories"]` maps each one-hot encoded column to its levels. With
    `wanted`, `X.attrs["values"]` maps each categorical column that was used to its rows' text, and
    `X.attrs["rows"]` names those rows.
    """
    samples = _samples(path, options, wanted)
    grid, uses_own_labels = samples.grid, wanted is None or needs_labels
    if not uses_own_labels:
        grid.target = None
    labels = options.labels or (cls_beside(path, options) if uses_own_labels else None)
    joined = _join(samples, labels, options) if labels else []
    with _naming(path):
        if wanted is not None and sources_in([grid.target or ""], wanted):
            grid.target = None  # the labels file's only column is a covariate
        y = _labels(grid, options, needs_labels)
        declined = _declines_groups(grid, options.groups)
        groups = groups_of(grid, options.groups) if options.groups and not declined else None
        subjects = _subjects(grid, options, y, wanted or []) if uses_own_labels else {}
        if wanted is None:
            _refuse_data_as_header(grid, y, is_joined=bool(joined) and options.join != "order")
            features, covariates = _for_training(samples, options, y, groups, joined, for_saving)
        else:
            further = [
                name for name in if_present if name not in wanted and _has_numbers(grid, name)
            ]
            wanted = [*wanted, *further]
            features, covariates = _for_a_model(samples, options, wanted, in_formulas), []
        if needs_labels and not declined:
            groups, notes = kept_together(features.X, groups, subjects)
            grid.notes += notes
    table = _table(samples, features, y, groups)
    return replace(table, covariates=covariates, subjects=subjects, groups_are_declined=declined)


def read_new_samples(
    path: Path, options: Options, wanted: Sequence[str], in_formulas: Collection[str] | None = None
) -> UserTable:
    """Read a model's features of every sample, given the options that the model was fitted with.

    New samples need no labels or groups, and the labels file is opened only if it must supply
    covariates. One exception keeps every file for training readable: if some samples cannot be
    read, those without a label are left out.

    `in_formulas` are those of `wanted` that do more than add to a sample's total; by default, all.
    """
    try:
        samples = _samples(path, replace(options, target=None), wanted)
        if options.labels and len(sources_in(samples.grid.names, wanted)) < len(set(wanted)):
            _join(samples, options.labels, options)
        with _naming(path):
            return _table(samples, _for_a_model(samples, options, wanted, in_formulas), None, None)
    except GpfcError:
        if options.target or options.labels:
            with suppress(GpfcError):
                return read(path, replace(options, groups=None), wanted, in_formulas=in_formulas)
        raise


class _Samples(NamedTuple):
    path: Path
    grid: Grid
    names: dict[str, np.ndarray]  # the columns that name the samples, the best first
    ignored: list[str]  # the features that are still to be left out


def _samples(path: Path, options: Options, wanted: Sequence[str] | None) -> _Samples:
    with _naming(path):
        grid, ignored = _oriented(path, options)
        names = _sample_names(grid, options, wanted or [])
    grid.ids = next(iter(names.values()), None)
    return _Samples(path, grid, names, ignored)


def _join(samples: _Samples, labels: Path, options: Options) -> list[str]:
    """Join a labels file. It may name the samples of a GEO series by their titles."""
    titles = {name: texts for name, texts in samples.grid.annotations.items() if name == "title"}
    with _naming(labels):
        return add_labels(samples.grid, samples.names | titles, labels, options)


def _has_numbers(grid: Grid, name: str) -> bool:
    return name in grid.names and not grid.words[:, grid.names.index(name)].any()


def _declines_groups(grid: Grid, name: str | None) -> bool:
    """A column that is called `none` is meant by its exact name, and declined by `None`."""
    return (name or "").lower() == "none" and name not in [*grid.names, *grid.annotations]


def _subjects(
    grid: Grid, options: Options, y: pd.Series | None, wanted: Sequence[str]
) -> dict[str, pa.Array]:
    """Return the columns that may hold subjects, and set aside those that nobody has named."""
    named = {name.casefold() for name in (*options.keep, *options.nominal, *options.covariates)}
    names = [*grid.names, *grid.annotations]
    features = {names[column] for column, _ in sources_in(names, wanted).values()}
    features |= {name for name in names if name.casefold() in named}
    subjects = subject_columns(grid, y, features)
    for name in subjects.keys() - features:
        column = grid.names.index(name) if name in grid.names else None
        if column is not None and grid.excluded.get(column) != "":
            if repeats(subjects[name]):
                grid.excluded[column] = "the subjects"
            grid.excluded.setdefault(column, "an identifier")
    return subjects


def _refuse_data_as_header(grid: Grid, y: pd.Series | None, is_joined: bool) -> None:
    """A header is no longer in doubt once it has named the target, or the labels' samples."""
    if grid.transposed:
        is_header = is_joined
    else:
        is_header = y is not None and y.name in grid.names and not (y == y.name).any()
    if grid.header_in_doubt and not is_header:
        raise GpfcError(
            f"Its first row looks like data. {no_header_advice()} If it does hold the names, give "
            f"its number, as in {option('header_row', 1)}."
        )


def _for_training(
    samples: _Samples,
    options: Options,
    y: pd.Series | None,
    groups: pd.Series | None,
    joined: list[str],
    for_saving: bool,
) -> tuple[Features, list[str]]:
    """Return the features, and the names of those that the covariates have become."""
    grid = samples.grid
    taken = {series.name for series in (y, groups) if series is not None}
    covariates = named_covariates(grid, options, taken)
    annotations = [name for name in covariates if name not in grid.names]
    required = [grid.names.index(name) for name in covariates if name in grid.names]
    keep = [name for name in options.keep if find(grid, name, "keep") not in annotations]
    kept = [find_column(grid, name, "keep") for name in keep]
    if clashing := [grid.names[column] for column in kept if grid.names[column] in taken]:
        raise GpfcError(
            f"{listed(clashing)} is the target or the groups. Take it out of {option('keep')}."
        )
    for column in required + kept:
        grid.excluded.pop(column, None)
    ignored = [name for name in samples.ignored if name not in annotations]
    for name in ignored:
        grid.excluded.setdefault(find_column(grid, name, "ignore"), "ignored")
    annotations = [name for name in annotations if name not in samples.ignored]
    covariates = [name for name in covariates if name in annotations or name in grid.names]
    nominal = [name for name in options.nominal if find(grid, name, "nominal") not in annotations]
    grid.categorical |= {find_column(grid, name, "nominal") for name in nominal}
    keep = [find(grid, name, "keep") for name in options.keep if name not in keep]
    if for_saving:
        renamed = binding.name_repeats_for_a_model(grid)
        covariates = [renamed.get(name, name) for name in covariates]

    binding.refuse_collisions(grid, grid.names, ignored)
    features = all_features(grid, for_saving, required, kept)
    if annotations:
        features = side_by_side(features, covariate_features(grid, annotations, options))
    if len(twice := features.X.columns[features.X.columns.duplicated()]):
        raise GpfcError(f"Two columns each make a feature {listed(twice)}. Rename one of them.")
    if y is not None:
        keep += [grid.names[column] for column in kept]
        refuse_leaks(features, y, keep, grid.transposed, options.missing_values)

    if joined and y is None:
        grid.notes.append(
            f"No labels were read. Set {option('target')} to one of {listed(joined)}."
        )
    elif unused := [name for name in joined if name not in {*taken, *covariates, *grid.names}]:
        grid.notes.append(
            f"Columns of the labels file that are not used: {listed(unused)}. To make them "
            f"features, name them in {option('covariates')}."
        )
    grid.notes += column_notes(grid, features) + binding.repeats_note(grid)
    levels = features.X.attrs["categories"]
    names = (indicator_names(name, levels.get(name, [])) or [name] for name in covariates)
    return features, [name for of_one in names for name in of_one]


def _for_a_model(
    samples: _Samples, options: Options, wanted: Sequence[str], in_formulas: Collection[str] | None
) -> Features:
    in_formulas = wanted if in_formulas is None else in_formulas
    binding.bind(samples.grid, wanted, in_formulas, samples.ignored)
    return model_features(samples.grid, [*wanted], options)


def _table(
    samples: _Samples, features: Features, y: pd.Series | None, groups: pd.Series | None
) -> UserTable:
    X, grid = features.X, samples.grid
    if grid.ids is not None:
        X.index = pd.Index(grid.ids, name=next(iter(samples.names)))
    if X.attrs.get("values"):
        X.attrs["rows"] = X.index.tolist()
    read_log = [printable(line) for line in summary(samples.path, features, y, groups) + grid.notes]
    y = None if y is None else y.set_axis(X.index)
    return UserTable(X, y, groups, read_log, genes_in_rows=grid.transposed)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except GpfcError as error:
        raise GpfcError(printable(f"{path}: {error}")) from None


def _oriented(path: Path, options: Options) -> tuple[Grid, list[str]]:
    """Return the file's grid with a sample in each row, and the names that are still to ignore."""
    grid = read_grid(path, options)
    parse_numbers(grid, options)
    if grid.transposed:
        return grid, list(options.ignore)
    if options.genes_in_rows:
        place = {name.casefold(): column for column, name in enumerate(grid.names)}
        columns = [place[name.casefold()] for name in options.ignore if name.casefold() in place]
        ignored = [name for name in options.ignore if name.casefold() not in place]
        return transposed(grid, options, columns), ignored
    if options.gene_column or options.sample_columns:
        raise GpfcError(
            f"Both {option('gene_column')} and {option('sample_columns')} need "
            f"{option('genes_in_rows')}. Set it."
        )
    apply_to_samples_in_rows(grid)
    grid.header_in_doubt = options.header_row is None and first_row_is_data(grid)
    return grid, list(options.ignore)


def _sample_names(grid: Grid, options: Options, wanted: Sequence[str]) -> dict[str, np.ndarray]:
    """Exclude the columns that name the samples, and return them, the best first."""
    named = options.target or "", *options.nominal, *options.covariates, *options.keep
    given = {name.casefold() for name in named}
    needed = {column for column, _ in sources_in(grid.names, wanted).values()}
    needed |= {column for column, name in enumerate(grid.names) if name.casefold() in given}
    found = exclude_identifiers(grid, needed | (grid.categorical - grid.excluded.keys()))
    if id_column := options.id_column or grid.id_column:
        found = [find_column(grid, id_column, "id_column")]
    elif grid.ids is not None:
        return {ROW_NAMES: grid.ids}
    grid.excluded |= dict.fromkeys(found[:1], "the sample ids")
    # The other columns of names serve only to join labels, for which row numbers are no use.
    others = [c for c in found[1:] if c not in grid.indexes and grid.excluded.get(c) != COUNTER]
    return {grid.names[c]: grid.texts(c) for c in found[:1] + (others if options.labels else [])}


def cls_beside(path: Path, options: Options) -> Path | None:
    """Return the labels file that a GCT file has by its name alone."""
    stem, gct, _ = path.name.partition(".gct")
    labels = path.with_name(f"{stem}.cls")
    return labels if gct and not options.target and labels.is_file() else None


def _labels(grid: Grid, options: Options, needed: bool) -> pd.Series | None:
    if target := options.target or grid.target:
        return labels_of(grid, target, options.classes)
    if needed or options.classes:
        raise GpfcError(
            f"Name its column of class labels with {option('target')}, or give a file of them with "
            f"{option('labels')}. It has {choices(grid)}."
            + f" {no_header_advice()}"
            * first_row_is_data(grid)
        )
    return None
