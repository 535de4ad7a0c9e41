"""A private Ray that contacts nothing and listens on loopback only."""

import logging
import os
import secrets
import signal
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_TEMP_PARENT = 26  # Ray puts sockets in its temp folder, whose path may have 40 characters


def prepare() -> None:
    """Import Ray with its outward probes off. Ray reads these settings on import."""
    if "ray" in sys.modules and os.environ.get("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER") != "0":
        raise RuntimeError("Ray was imported before gpfc could confine it to loopback.")
    os.environ.update(
        RAY_USAGE_STATS_ENABLED="0",
        RAY_USAGE_STATS_REPORT_URL="disabled://",
        RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # despite its name, this means loopback on Linux too
        RAY_AUTH_MODE="token",
        RAY_AUTH_TOKEN=secrets.token_hex(32),
    )
    from ray._private.node import Node

    # Even with no dashboard, this server asks the cloud metadata addresses where it is running.
    Node.start_api_server = _do_nothing  # type: ignore[method-assign]


def _do_nothing(*_args: object, **_kwargs: object) -> None:
    pass


@contextmanager
def local_ray(cpus: int) -> Iterator[None]:
    """Run a Ray of our own for the length of the block, and leave nothing of it behind."""
    prepare()
    import ray

    parent = tempfile.gettempdir()
    if len(os.fsencode(parent)) > _LONGEST_TEMP_PARENT:
        parent = "/tmp"
    with tempfile.TemporaryDirectory(
        prefix="gpfc-", dir=parent, ignore_cleanup_errors=True
    ) as temp:
        try:
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                ray.init(
                    address="local",
                    num_cpus=cpus,
                    num_gpus=0,
                    include_dashboard=False,
                    log_to_driver=False,
                    logging_level=logging.ERROR,
                    _temp_dir=temp,
                )
            # Ray's own handler prints a stack dump, and ends the workers under a running sweep.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            yield
        finally:
            ray.shutdown()
