"""The tables of results folders, with their pending runs, read a part at a time."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpfc.errors import GpfcError
from gpfc.results import parquet, schema
from gpfc.results.documents import explaining_damage, read_document
from gpfc.results.ordering import in_stored_order, joined, whole_runs
from gpfc.results.schema import KEY, ROW_IDENTITY, SCHEMAS, pending_files

# A part of these many rows takes some tens of megabytes.
_PART_ROWS = dict.fromkeys(SCHEMAS, 200_000) | {"individuals": 2_000, "runs": 50_000}
_PENDING_BYTES_AT_ONCE = 2**25
# Copies of a run may differ in these: provenance, timings, and sums that depend on the CPU.
_MAY_DIFFER = {"search_seconds", "model", "log_loss", *SCHEMAS["runs"].names} - {*KEY}
_TOLERANCE = 1e-6


class StoredTables:
    """The tables of some folders as one. A run that several hold is kept once, if they agree."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        # Pending runs are read first: the writer deletes one only after it is in the tables.
        self._pending = [list(_packed_pending_runs(folder)) for folder in folders]

    def parts(self, name: str, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """Yield a table in sorted parts of whole runs. The identifying columns are always there."""
        columns = _with_identity(name, columns)
        n_streams = sum(len(packed) + 1 for packed in self._pending)
        n_rows = _PART_ROWS[name] // min(n_streams, 100)
        folders = []
        for folder, packed in zip(self._folders, self._pending, strict=True):
            streams = [parquet.read_table(folder, name, columns, n_rows)]
            streams += [
                parquet.read_parts(io.BytesIO(p[name]), name, columns, n_rows) for p in packed
            ]
            size = _PART_ROWS[name] if len(self._folders) == 1 else n_rows
            folders.append(joined(name, [*map(whole_runs, streams)], size))
        return joined(name, folders, _PART_ROWS[name], partial(_require_agreement, name))

    def table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        """Return a whole table, or some of its columns beside the identifying ones."""
        empty = SCHEMAS[name].empty_table().select(_with_identity(name, columns))
        return pa.concat_tables([*self.parts(name, columns)] or [empty])


@contextmanager
def opened(*folders: str | os.PathLike[str]) -> Iterator[StoredTables]:
    """Give the tables of some folders, and hand their parts' memory back afterwards."""
    try:
        yield StoredTables([*map(Path, folders)])
    finally:
        pa.default_memory_pool().release_unused()


def _with_identity(name: str, columns: Sequence[str] | None) -> list[str]:
    wanted = {*ROW_IDENTITY[name], *(SCHEMAS[name].names if columns is None else columns)}
    return sorted(wanted, key=SCHEMAS[name].names.index)


def _packed_pending_runs(folder: Path) -> Iterator[dict[str, bytes]]:
    """Yield the pending runs in groups, each as compressed tables, since there may be many."""
    tables: dict[str, list[pa.Table]] = {name: [] for name in SCHEMAS}
    n_bytes = 0
    for file in pending_files(folder):
        if run := read_document(file, {"key", "rows"}):
            with explaining_damage(file):
                for name, rows in run["rows"].items():
                    keyed = [run["key"] | row for row in rows]
                    tables[name].append(pa.Table.from_pylist(keyed, SCHEMAS[name]))
                    n_bytes += tables[name][-1].get_total_buffer_size() + 2**13  # and its objects
        if n_bytes > _PENDING_BYTES_AT_ONCE:
            yield _packed(tables)
            tables, n_bytes = {name: [] for name in SCHEMAS}, 0
    if n_bytes:
        yield _packed(tables)


def _packed(tables: dict[str, list[pa.Table]]) -> dict[str, bytes]:
    packed = {}
    for name, own in tables.items():
        table = pa.concat_tables(own or [SCHEMAS[name].empty_table()]).combine_chunks()
        parquet.write_parts(stream := io.BytesIO(), name, [in_stored_order(name, table)])
        packed[name] = stream.getvalue()
    return packed


def _require_agreement(name: str, kept: pa.Table, copies: pa.Table) -> None:
    """A value that one copy lacks is no disagreement."""
    for column in kept.column_names:
        if column in _MAY_DIFFER or column in ROW_IDENTITY[name]:
            continue
        ours, theirs = kept[column], copies[column]
        if column == "formulas":
            ours, theirs = (pc.binary_join(texts, "; ") for texts in (ours, theirs))
        if pa.types.is_nested(ours.type):
            continue
        differs = pc.not_equal(ours, theirs).fill_null(False).to_numpy()
        if pa.types.is_floating(ours.type):
            numbers = ours.to_numpy(), theirs.to_numpy()
            differs = differs & ~np.isclose(*numbers, _TOLERANCE, _TOLERANCE, equal_nan=True)
        if differs.any():
            row = int(differs.argmax())
            run = schema.RunKey(*(kept[key][row].as_py() for key in KEY))
            raise GpfcError(
                f"The folders hold the run {run.in_words()} with different values of `{column}`: "
                f"{ours[row].as_py()!r:.60} and {theirs[row].as_py()!r:.60}. Other library "
                "versions or unseeded code can cause this. Leave one folder out, or first remove "
                f"those runs from it: gpfc merge FOLDER --output FOLDER --drop {run.config}"
            )
