"""The version of gpfc."""

import hashlib
from pathlib import Path

__version__ = "0.3.0"


def source_hash() -> str:
    """Return a hash of every Python file of the package."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]


def build() -> str:
    """Return the version with the source hash, which tells two checkouts of one version apart."""
    return f"{__version__}+{source_hash()}"
