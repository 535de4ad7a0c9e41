"""The version of gpfc."""

import hashlib
from pathlib import Path

__version__ = "0.1.0"


def build() -> str:
    """The version with a hash of the source, which tells two checkouts of one version apart."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return (
        f"{__version__}+{hashlib.sha256(b''.join(map(Path.read_bytes, sources))).hexdigest()[:8]}"
    )
