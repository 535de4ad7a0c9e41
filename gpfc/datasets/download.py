"""Downloads a data set's files once, and verifies their checksums at every use."""

import hashlib
import os
import sys
from pathlib import Path
from urllib.parse import quote

import platformdirs
import requests
from requests.adapters import HTTPAdapter
from rich.console import Console
from rich.progress import Progress
from urllib3 import Retry

from gpfc.errors import GpfcError
from gpfc.files import replacing

_TIMEOUT_SECONDS = 30
# A server that is busy or has a fault is asked again. Unless it names a pause, the pauses are 0, 2,
# 4, 8 and 16 seconds.
_RETRY = Retry(
    total=5,
    connect=1,
    status_forcelist=[429, *range(500, 600)],
    backoff_factor=1,
    retry_after_max=300,
    raise_on_status=False,
)


def checksums(dataset: str) -> dict[str, str]:
    """Return the SHA-256 of each file of a data set. The files are in the order of its samples."""
    listing = Path(__file__).with_name("checksums.txt").read_text(encoding="utf-8")
    entries = (line.split("  ") for line in listing.splitlines())
    return {Path(file).name: digest for digest, file in entries if file.startswith(f"{dataset}/")}


def data_folder() -> Path:
    """Return the folder that holds downloaded data sets."""
    root = os.environ.get("GPFC_DATA_DIR") or platformdirs.user_cache_path("gpfc") / "data"
    return Path(root).expanduser()


def fetch(dataset: str, url: str) -> list[Path]:
    """Return a data set's files. Download any that are missing or damaged from the folder `url`."""
    if mirror := os.environ.get("GPFC_DATA_MIRROR"):
        if not mirror.startswith(("http://", "https://")):
            raise GpfcError(
                f"GPFC_DATA_MIRROR must be an http or https URL, not {mirror!r}. "
                "For a folder, set GPFC_DATA_DIR."
            )
        url = f"{mirror.rstrip('/')}/{dataset}"
    folder = data_folder() / dataset
    wanted = {folder / name: digest for name, digest in checksums(dataset).items()}
    if missing := [file for file, digest in wanted.items() if _checksum(file) != digest]:
        plan = f"Downloading {dataset} from {url} into {folder} (files: {len(missing)})."
        print(plan, file=sys.stderr)
        with requests.Session() as session, Progress(console=Console(stderr=True)) as progress:
            for scheme in "http://", "https://":
                session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
            for file in progress.track(missing, description=dataset):
                _download(session, f"{url}/{quote(file.name)}", wanted[file], file)
    return list(wanted)


def _checksum(file: Path) -> str | None:
    try:
        return hashlib.sha256(file.read_bytes()).hexdigest()
    except OSError:
        return None


def _download(session: requests.Session, url: str, digest: str, file: Path) -> None:
    try:
        response = session.get(url, timeout=_TIMEOUT_SECONDS)
        response.raise_for_status()
        if hashlib.sha256(response.content).hexdigest() == digest:
            file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(file) as stream:
                stream.write(response.content)
            return
        cause = f"the download from {url} does not have the checksum {digest}"
        remedy = "Try again, or put an undamaged copy there."
    except requests.RequestException as error:
        reason = type(error).__name__ if error.response is None else error.response.status_code
        cause = f"the download from {url} failed ({reason})"
        remedy = (
            "Check the network and try again later; the files that have arrived are kept. Or put "
            "a copy there, or set GPFC_DATA_MIRROR. The data set srbct needs no network."
        )
    except OSError as error:
        cause = f"its folder cannot be used ({error.strerror or error})"
        remedy = "Set GPFC_DATA_DIR to a folder that you can write to."
    state = "has the wrong checksum" if os.path.isfile(file) else "is missing"  # noqa: PTH113
    raise GpfcError(f"{file} {state}, and {cause}. {remedy}")
