"""Data sets from OpenML, by way of scikit-learn, which downloads, verifies and caches them."""

import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from sklearn.datasets import fetch_openml

from gpfc.datasets.download import data_folder
from gpfc.errors import GpfcError, printable
from gpfc.io.grid import require_size
from gpfc.io.options import Options
from gpfc.io.reading import UserTable, read
from gpfc.io.spelling import option
from gpfc.wording import listed


def read_openml(data_id: int, options: Options) -> tuple[str, UserTable]:
    """Return a data set's name and its table. Its columns are treated like those of a file."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        fetched = _fetch(data_id, options.target)
    name = printable(f"{fetched.details['name']} (OpenML {data_id})")
    if len(fetched.target_names) != 1:
        found = f"the targets {listed(fetched.target_names)}" if fetched.target_names else "none"
        raise GpfcError(
            f"One target is needed, and {name} has {found}. Set {option('target')} to a column."
        )
    [target], frame = fetched.target_names, fetched.frame
    if frame is None:  # a sparse data set
        require_size(*fetched.data.shape)
        frame = pd.DataFrame(fetched.data.toarray(), columns=fetched.feature_names)
        frame[target] = fetched.target
    with TemporaryDirectory() as folder:
        file = Path(folder, "openml.parquet")
        frame.to_parquet(file, index=False)
        try:
            table = read(file, replace(options, target=target), needs_labels=True)
        except GpfcError as error:
            raise GpfcError(str(error).replace(str(file), name)) from None
    read_log = [line.replace(file.name, name) for line in table.read_log]
    remarks = [printable(f"OpenML says: {w.message}") for w in caught if w.category is UserWarning]
    return name, replace(table, read_log=read_log + remarks)


def _fetch(data_id: int, target: str | None) -> Any:
    try:
        return fetch_openml(
            data_id=data_id, target_column=target or "default-target", data_home=data_folder()
        )
    except KeyError:
        raise GpfcError(
            f"OpenML's data set {data_id} has no column {target!r}. Set another {option('target')}."
        ) from None
    except (OSError, ValueError, EOFError) as error:
        raise GpfcError(
            printable(f"OpenML's data set {data_id} cannot be fetched ({error}). ")
            + f"Check the id and the network, and that you can write to {data_folder()}, which "
            "GPFC_DATA_DIR sets."
        ) from None
