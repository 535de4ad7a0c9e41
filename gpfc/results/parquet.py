"""One table's Parquet file, written and read in parts, with a checksum in its footer.

Parquet's own page checksums leave out the page headers and the footer, so this one covers the file.
"""

import hashlib
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from gpfc.errors import GpfcError
from gpfc.files import replacing
from gpfc.results import schema, upgrade
from gpfc.results.documents import BLANK_CHECKSUM, WRONG_CHECKSUM, explaining_damage
from gpfc.results.schema import SCHEMAS

_CHECKSUM_KEY = b"gpfc_sha256"
# In the footer, two bytes lie between a key and a value of this length.
_CHECKSUM_ENTRY = re.compile(_CHECKSUM_KEY + rb"..([0-9a-f]{64})", re.DOTALL)
_BLOCK = 2**20  # bytes


def write_table(file: Path, name: str, parts: Iterable[pa.Table]) -> None:
    """Write the table `name` from parts that are in its stored order."""
    with replacing(file) as stream:
        write_parts(stream, name, parts)
        stream.flush()
        with Path(stream.name).open("rb") as written:
            place, _ = _checksum_entry(written) or (0, b"")
            checksum = _checksum(written, place)
        stream.seek(place)
        stream.write(checksum)


def write_parts(stream: BinaryIO, name: str, parts: Iterable[pa.Table]) -> None:
    """Write a Parquet file whose checksum is blank."""
    repetitive = [field.name for field in SCHEMAS[name] if not pa.types.is_nested(field.type)]
    options = {"use_dictionary": repetitive, "write_statistics": schema.KEY}
    with pq.ParquetWriter(stream, SCHEMAS[name], compression="zstd", **options) as writer:
        for part in parts:
            writer.write_table(part)
        writer.add_key_value_metadata({_CHECKSUM_KEY: BLANK_CHECKSUM})


def read_table(folder: Path, name: str, columns: Sequence[str], n_rows: int) -> Iterator[pa.Table]:
    """Verify a folder's table, and yield it `n_rows` at a time. A missing file yields nothing."""
    # While the tables are being replaced, those in `incoming` count.
    for file in schema.table_path(folder / schema.INCOMING, name), schema.table_path(folder, name):
        with explaining_damage(file):
            try:
                stream = _open(file)
            except (FileNotFoundError, NotADirectoryError):
                continue
            with stream:
                _verify(stream, file)
                yield from read_parts(stream, name, columns, n_rows)
            return


def read_parts(
    stream: BinaryIO, name: str, columns: Sequence[str], n_rows: int
) -> Iterator[pa.Table]:
    """Yield some columns in parts."""
    wanted = pa.schema(map(SCHEMAS[name].field, columns), SCHEMAS[name].metadata)
    parquet = pq.ParquetFile(stream, buffer_size=_BLOCK, pre_buffer=False)
    stored = [column for column in columns if column in parquet.schema_arrow.names]
    for batch in parquet.iter_batches(n_rows, columns=stored):
        yield upgrade.rows(batch, wanted)


def is_own_table(file: Path) -> bool:
    with suppress(OSError, ValueError):
        return schema.VERSION_KEY in (pq.read_schema(file).metadata or {})
    return False


def _open(file: Path) -> BinaryIO:
    """A small file is read at once, so that a merge of many folders holds few files open."""
    return io.BytesIO(file.read_bytes()) if file.stat().st_size < _BLOCK else file.open("rb")


def _verify(stream: BinaryIO, file: Path) -> None:
    """Compare the checksum before the Parquet library is given bytes that may be damaged."""
    entry = _checksum_entry(stream)
    if entry and _checksum(stream, entry[0]) != entry[1]:
        raise ValueError(WRONG_CHECKSUM)
    version = (pq.ParquetFile(stream).schema_arrow.metadata or {}).get(schema.VERSION_KEY)
    if version is None:
        raise GpfcError(f"{file} was not written by gpfc. Move it, or use another folder.")
    schema.require_known_version(int(version), file)
    if not entry and upgrade.has_checksums(int(version)):
        raise ValueError("it has lost its checksum, so it was damaged or edited")


def _checksum_entry(stream: BinaryIO) -> tuple[int, bytes] | None:
    """Return the place of the checksum in the file, and its value."""
    end = max(0, stream.seek(0, io.SEEK_END) - 8)  # the footer's length and "PAR1" follow it
    stream.seek(end)
    length = int.from_bytes(stream.read(4), "little")
    start = stream.seek(max(0, end - min(length, _BLOCK)))  # its keys and values come last
    found = [*_CHECKSUM_ENTRY.finditer(stream.read())]
    return (start + found[-1].start(1), found[-1][1]) if found else None


def _checksum(stream: BinaryIO, place: int) -> bytes:
    digest = hashlib.sha256()
    stream.seek(0)
    for start in range(0, place, _BLOCK):
        digest.update(stream.read(min(_BLOCK, place - start)))
    digest.update(BLANK_CHECKSUM + stream.read()[len(BLANK_CHECKSUM) :])
    return digest.hexdigest().encode()
