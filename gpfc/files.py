"""Replacing a file so that a crash leaves either the old one or the new one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream whose content becomes `path` only if the block ends without error.

    An existing file keeps its permissions, and a symbolic link keeps pointing to it.
    """
    file = Path(os.path.realpath(path))
    draft = file.with_name(f".{file.name}.{os.getpid()}.draft")
    try:
        with draft.open("wb") as stream:
            with suppress(FileNotFoundError):
                shutil.copymode(file, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def drafts_of(pattern: Path) -> Iterator[Path]:
    """Return the unfinished files of `replacing`, for a path whose name may have wildcards."""
    return pattern.parent.glob(f".{pattern.name}.*.draft")
