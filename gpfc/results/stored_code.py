"""The users' Python files in a results folder. They are text, and are never run.

A file is named by the SHA-256 of its bytes, which is thus its checksum.
"""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from gpfc.files import replacing
from gpfc.results.documents import WRONG_CHECKSUM, explaining_damage
from gpfc.results.schema import CODE

PATTERN = "[0-9a-f]" * 64 + ".py.txt"


def stored_name(source: bytes) -> str:
    return f"{hashlib.sha256(source).hexdigest()}.py.txt"


def read_code(folder: Path) -> list[bytes]:
    """Return the verified content of each stored file."""
    sources = []
    for file in sorted((folder / CODE).glob(PATTERN)):
        with explaining_damage(file):
            sources.append(file.read_bytes())
            if stored_name(sources[-1]) != file.name:
                raise ValueError(WRONG_CHECKSUM)
    return sources


def write_code(
    folder: Path, sources: Iterable[bytes], descriptions: Iterable[Mapping[str, Any]]
) -> None:
    """Store those of the sources that the descriptions list."""
    listed = _listed(descriptions)
    for source in sources:
        file = folder / CODE / stored_name(source)
        if file.name in listed and not file.exists():
            file.parent.mkdir(exist_ok=True)
            with replacing(file) as stream:
                stream.write(source)


def remove_unlisted_code(folder: Path, descriptions: Iterable[Mapping[str, Any]]) -> None:
    listed = _listed(descriptions)
    for file in (folder / CODE).glob(PATTERN):
        if file.name not in listed:
            file.unlink()


def _listed(descriptions: Iterable[Mapping[str, Any]]) -> set[str]:
    return {name for own in descriptions for name in own.get(CODE, ())}
