"""Formats that hold a matrix of numbers: MATLAB and AnnData, each through its library."""

from pathlib import Path
from typing import Any

import numpy as np

from gpfc.errors import GpfcError
from gpfc.io.cells import Cells
from gpfc.io.formats.frames import text_of
from gpfc.io.formats.opening import from_extra, naming_damage
from gpfc.io.grid import Grid, require_size, text_array
from gpfc.io.options import Options
from gpfc.wording import listed


def read_matlab(path: Path, _options: Options) -> Grid:
    """scikit-feature stores `X` and `Y`. GEMS stores `data`, whose first column is the labels."""
    from scipy import io  # slow to import, and needed only here

    with naming_damage(path, io.matlab.MatReadError):
        if io.matlab.matfile_version(str(path), appendmat=False)[0] > 1:
            raise GpfcError("It is in MATLAB's HDF5 format. Save it again with save(..., '-v7').")
        shapes = {name: shape for name, shape, _ in io.whosmat(str(path), appendmat=False)}
        matrix = "X" if "X" in shapes else "data"
        if len(shapes.get(matrix, ())) != 2:
            raise GpfcError(
                f"It holds {listed(list(shapes))}. Save the table as the matrix X with the labels "
                "as Y, or as the matrix data with the labels in its first column."
            )
        require_size(*shapes[matrix])
        stored = io.loadmat(
            str(path), appendmat=False, variable_names=[matrix, "Y", "y"], spmatrix=False
        )
    values, labels = _dense(stored[matrix]), stored.get("Y", stored.get("y"))
    if matrix == "data" and labels is None:
        if others := [n for n, shape in shapes.items() if sorted(shape) == [1, len(values)]]:
            raise GpfcError(f"Its labels could be {others[0]!r}, or start data. Save them as Y.")
        values, labels = values[:, 1:], values[:, 0]
    names = [f"x{i}" for i in range(values.shape[1])]
    grid = Grid(names, Cells.of_matrix(values), range(1, len(values) + 1))
    if labels is not None:
        if labels.size != len(values):
            raise GpfcError(
                f"It has {labels.size:,} labels for {len(values):,} rows. Save one for each row."
            )
        texts = [text_of(np.asarray(label).item()) for label in labels.ravel()]
        grid.target, grid.annotations["class"] = "class", text_array(texts)
    return grid


def read_h5ad(path: Path, _options: Options) -> Grid:
    stored = from_extra("anndata", "h5ad", path).read_h5ad(path, backed="r")
    try:
        require_size(*stored.shape)
        values = _dense(stored.X[:])
    finally:
        stored.file.close()
    return Grid(
        [str(name) for name in stored.var_names],
        Cells.of_matrix(values),
        range(1, len(values) + 1),
        ids=text_array([str(name) for name in stored.obs_names]),
        annotations={str(k): text_array([*map(text_of, texts)]) for k, texts in stored.obs.items()},
    )


def _dense(matrix: Any) -> np.ndarray:
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, dtype=np.float64)
