"""The JSON files of a results folder. Each holds its format version and its own checksum."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gpfc.errors import GpfcError
from gpfc.files import replacing
from gpfc.results import schema, upgrade

# A file's checksum is the SHA-256 of all its bytes, with this in the place of the checksum.
BLANK_CHECKSUM = b"0" * 64
WRONG_CHECKSUM = "it does not match its checksum, so it was damaged or edited"


def write_document(file: Path, document: Mapping[str, Any], indent: int | None = None) -> None:
    head = {"format_version": schema.FORMAT_VERSION, "sha256": BLANK_CHECKSUM.decode()}
    content = json.dumps({**head, **document, **head}, indent=indent).encode()
    checksum = hashlib.sha256(content).hexdigest().encode()
    file.parent.mkdir(exist_ok=True)
    with replacing(file) as stream:
        stream.write(content.replace(BLANK_CHECKSUM, checksum, 1))


def read_document(file: Path, required: Set[str] = frozenset()) -> dict[str, Any] | None:
    """Return a file's verified content, or None if there is no such file."""
    with explaining_damage(file):
        try:
            content = file.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        document = json.loads(content)
        version = document["format_version"]
        schema.require_known_version(version, file)
        if upgrade.has_checksums(version) or "sha256" in document:
            checksum = str(document.pop("sha256", None))
            blanked = content.replace(checksum.encode(), BLANK_CHECKSUM, 1)
            if hashlib.sha256(blanked).hexdigest() != checksum:
                raise ValueError(WRONG_CHECKSUM)
        if lacking := required - document.keys():
            raise ValueError(f"it lacks {min(lacking)}")
        return document


def read_descriptions(folder: Path, kind: str) -> dict[str, dict[str, Any]]:
    """Return the settings behind each hash of one kind, `CONFIGS` or `CLASSIFIER_CONFIGS`."""
    required = schema.CONFIG_KEYS if kind == schema.CONFIGS else set()
    return {
        file.stem: upgrade.description(kind, found)
        for file in schema.description_files(folder, kind)
        if (found := read_document(file, required))
    }


@contextmanager
def explaining_damage(file: Path) -> Iterator[None]:
    try:
        yield
    except GpfcError:
        raise
    except (ValueError, KeyError, TypeError, OSError, NotImplementedError) as error:
        raise GpfcError(
            f"{file} cannot be read ({str(error).strip()}). Restore it, or move it away and run "
            "the sweep again to make what it held."
        ) from None
