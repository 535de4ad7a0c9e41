"""Submits a sweep to Kubernetes, as a KubeRay RayJob."""

import re
import secrets
import shlex
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Annotated, Any

from pydantic import Field

from gpfc.cluster import shipping
from gpfc.cluster.submitting import call, render
from gpfc.io.spelling import as_flag
from gpfc.validation import between, checked_value

_PID_FILE = "${TMPDIR:-/tmp}/gpfc-driver.pid"
_RUN_DRIVER = f'echo $$ >"{_PID_FILE}"; exec python -u -m gpfc.launch "$@"'
_STOP_DRIVER = f'pid=$(cat "{_PID_FILE}") || exit 0; while kill $pid 2>/dev/null; do sleep 1; done'


def _text(pattern: str, description: str) -> Any:
    return Annotated[str, Field(pattern=f"^{pattern}$", description=description)]


_QUANTITY = _text(r"[1-9]\d*(\.\d+)?[MGT]i?", "an amount such as 8Gi")
# The API server checks none of these values. With a bad one, the job's pods would never start.
_TYPES = {
    "name": _text(
        "[a-z]([-a-z0-9]{0,45}[a-z0-9])?", "up to 47 lower-case letters, digits and hyphens"
    ),
    "image": _text(r"\w[\w./:@-]*", "the name of an image"),
    "volume": _text("[a-z0-9][-a-z0-9.]*", "the name of a PersistentVolumeClaim"),
    "memory": _QUANTITY,
    "head_memory": _QUANTITY,
}


@dataclass(frozen=True)
class RayJob:
    """The options of `gpfc submit k8s`."""

    name: str
    namespace: str | None
    image: str
    volume: str
    workers: int
    min_workers: int | None  # fewer than `workers` turns on the autoscaler
    cpus: int  # per worker pod
    memory: str | None  # per worker pod
    head_memory: str

    def manifest(self, arguments: Sequence[str], files: Mapping[str, bytes]) -> str:
        """Return the YAML of a job that runs `python -m gpfc.launch` with these arguments.

        If there are `files`, it runs in a folder that holds them, and otherwise on the volume.
        """
        fewest = self.workers if self.min_workers is None else self.min_workers
        checked_value("--min-workers", Annotated[int, between(0, self.workers)], fewest)
        memory = self.memory or f"{self.cpus + 1}Gi"
        values = vars(self) | {"memory": memory, "min_workers": fewest}
        for option, kind in _TYPES.items():
            checked_value(as_flag(option), kind, values[option])
        script = f"cd {shipping.SHIPPED} || exit; {_RUN_DRIVER}" if files else _RUN_DRIVER
        command = ["bash", "-c", script, "gpfc", *arguments, "cluster.address=auto"]
        return render(
            "rayjob.yaml.jinja",
            **values,
            # KubeRay pastes this into a bash command, where Kubernetes first replaces $(NAME) and
            # $$. Every $ is inside single quotes, so adding '' after it breaks up those patterns
            # without changing what bash reads.
            entrypoint=re.sub(r"\$(?=[($])", "$''", shlex.join(command)),
            stop_driver=_STOP_DRIVER,
            mount=shipping.VOLUME,
            files={path: b64encode(content).decode() for path, content in files.items()},
            files_mount=shipping.SHIPPED,
            # A job must never get the files that an earlier one of the same name left behind.
            files_name=f"{self.name}-{secrets.token_hex(3)}",
            ray_version=version("ray"),
        )


def submit(manifest: str) -> str:
    return call(["kubectl", "create", "--request-timeout=8s", "--filename=-"], manifest).strip()
