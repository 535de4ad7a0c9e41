"""The options for reading a file, defined once for `read_table`, the commands and sweeps."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from gpfc.errors import GpfcError

JOINS = ("one-to-one", "many-to-one", "order")


def _option(about: str, default: Any = None, metavar: str = "COLUMN") -> Any:
    return field(default=default, metadata={"help": about, "metavar": metavar})


@dataclass(frozen=True)
class Options:
    """How to read a file. An option is a switch if its default is False, and a list if it is ()."""

    target: str | None = _option("the column of class labels")
    labels: Path | None = _option(  # noqa: RUF009
        "a CLS file, or a table of labels to join by sample name", metavar="FILE"
    )
    labels_id_column: str | None = _option("the column of sample names in the labels file")
    join: str = _option(
        "how samples meet the rows of the labels file: one-to-one by name (the default), "
        "many-to-one by a part of the name, or in order",
        JOINS[0],
        "|".join(JOINS),
    )
    classes: Sequence[str] = _option(
        "the classes to keep; OLD=NEW renames a class, and so can merge several", (), "CLASS"
    )
    groups: str | None = _option(
        "a column (patient, batch) that cross-validation keeps together; by default any subjects "
        "and identical rows, and with none, nothing",
        metavar="COLUMN|none",
    )
    covariates: Sequence[str] = _option(
        "columns of the labels file, or annotations of the samples, to use as features", ()
    )
    genes_in_rows: bool = _option("each row is a feature, and each column a sample", False)
    gene_column: str | None = _option("the column that names those rows; default: the first")
    sample_columns: str | None = _option(
        "which columns are those samples, such as 'iBAQ *'", metavar="PATTERN"
    )
    sheet: str | None = _option("the sheet of a workbook, or the object in an R file", None, "NAME")
    id_column: str | None = _option("the column of sample ids")
    ignore: Sequence[str] = _option("columns to leave out", ())
    keep: Sequence[str] = _option("columns to use although they look like a leak or an id", ())
    nominal: Sequence[str] = _option("columns to one-hot encode, whatever they hold", ())
    missing_values: Sequence[str] = _option("further spellings of a missing value", (), "TEXT")
    read_limits: bool = _option("read a detection limit such as <0.01 as that number", False)
    header_row: int | None = _option(
        "the row of column names, counted from 1; 0 for none", metavar="N"
    )
    delimiter: str | None = _option(r"the character between cells; \t is a tab", metavar="MARK")
    decimal: str | None = _option("the decimal mark: . or ,", metavar="MARK")
    encoding: str | None = _option("of text that is not UTF-8 or Windows-1252", metavar="NAME")

    @classmethod
    def checked(cls, **given: Any) -> "Options":
        """Return the options in one spelling, or raise an error that names a bad one.

        A name may be given as a number, and a list of one name as that name.
        """
        options = cls(**{k: _plain(k, value) for k, value in given.items() if value is not None})
        row = options.header_row
        for name, expected, allowed in (
            ("genes_in_rows", "true or false", options.genes_in_rows in (True, False)),
            ("read_limits", "true or false", options.read_limits in (True, False)),
            ("header_row", "a whole number from 0", row is None or (type(row) is int and row >= 0)),
            ("delimiter", "one character", re.fullmatch(r'[^"\r\n]', options.delimiter or ",")),
            ("decimal", "'.' or ','", options.decimal in (None, ".", ",")),
            ("join", " or ".join(JOINS), options.join in JOINS),
            ("encoding", "an encoding's name, such as cp1251", _is_encoding(options.encoding)),
        ):
            if not allowed:
                raise GpfcError(f"The option {flag(name)} must be {expected}.")
        return options


OPTIONS = {option.name: option for option in fields(Options)}


def _plain(name: str, value: Any) -> Any:
    if name == "labels":
        return Path(str(value)).expanduser()
    if name == "classes" and isinstance(value, Mapping):
        if not all(isinstance(new, str | int | float) for new in value.values()):
            raise GpfcError("The option --classes must map each class to one new name.")
        return tuple(f"{old}={new}" for old, new in value.items())
    if OPTIONS[name].default == ():
        return tuple(map(str, [value] if isinstance(value, str | int | float) else value))
    if name == "header_row" or OPTIONS[name].default is False:
        return value
    return "\t" if (name, value) == ("delimiter", r"\t") else str(value)


def _is_encoding(name: str | None) -> bool:
    try:
        "a".encode(name or "utf-8")
    except (LookupError, ValueError):
        return False
    return True


def flag(name: str) -> str:
    """Return an option's name as the gpfc command spells it."""
    return "--" + name.replace("_", "-")


def respelled(message: str, spell: Callable[[str], str]) -> str:
    """Respell the options in a message, which names them as the gpfc command does."""
    names = {flag(name): name for name in [*OPTIONS, "normalize"]}

    def replacement(match: re.Match[str]) -> str:
        if match[1] not in names:
            return match[0]
        return spell(names[match[1]]) + (f"={match[2]}" if match[2] else "")

    return re.sub(
        rf"(?<= )(--[a-z-]+)(?: (\d+|none|cpm|{'|'.join(JOINS)})\b)?", replacement, message
    )


@contextmanager
def spelling_options(spell: Callable[[str], str]) -> Iterator[None]:
    """Respell the options in any error, for a caller other than the gpfc command."""
    try:
        yield
    except GpfcError as error:
        raise GpfcError(respelled(str(error), spell)) from None
