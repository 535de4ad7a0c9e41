"""A sweep as a KubeRay RayJob."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path, PurePosixPath

from gpfc.cluster.submitting import call, render
from gpfc.errors import GpfcError

_MOUNT = PurePosixPath("/work")  # the image's working folder
_PID_FILE = "${TMPDIR:-/tmp}/gpfc-driver.pid"
_RUN_DRIVER = f'echo $$ >"{_PID_FILE}"; exec python -u -m gpfc.launch "$@"'
_STOP_DRIVER = f'pid=$(cat "{_PID_FILE}") || exit 0; while kill $pid 2>/dev/null; do sleep 1; done'
_QUANTITY = r"[1-9]\d*(\.\d+)?[MGT]i?", "an amount such as 8Gi"
# The API server checks none of these in a RayJob, which would then wait for ever for its pods.
_FORMS = {
    "name": (r"[a-z]([-a-z0-9]{0,45}[a-z0-9])?", "up to 47 lower-case letters, digits and hyphens"),
    "image": (r"\w[\w./:@-]*", "the name of an image"),
    "volume": (r"[a-z0-9][-a-z0-9.]*", "the name of a PersistentVolumeClaim"),
    "memory": _QUANTITY,
    "head_memory": _QUANTITY,
}


@dataclass(frozen=True)
class RayJob:
    name: str
    namespace: str | None
    image: str
    volume: str
    workers: int
    cpus: int  # per worker pod
    memory: str | None  # per worker pod
    head_memory: str

    def manifest(self, arguments: Sequence[str]) -> str:
        values = vars(self) | {"memory": self.memory or f"{self.cpus + 1}Gi"}
        for option, (pattern, expected) in _FORMS.items():
            if not re.fullmatch(pattern, values[option]):
                flag = option.replace("_", "-")
                raise GpfcError(f"--{flag} must be {expected}, not {values[option]!r}.")
        command = ["bash", "-c", _RUN_DRIVER, "gpfc", *arguments, "cluster.address=auto"]
        return render(
            "rayjob.yaml.jinja",
            **values,
            # KubeRay pastes this into a bash line, in which Kubernetes has first replaced $(NAME)
            # and $$. Every $ is in single quotes, and '' after it keeps both from seeing a pair.
            entrypoint=re.sub(r"\$(?=[($])", "$''", shlex.join(command)),
            stop_driver=_STOP_DRIVER,
            mount=_MOUNT,
            ray_version=version("ray"),
        )


def require_on_volume(output: Path) -> None:
    if not PurePosixPath(posixpath.normpath(_MOUNT / output)).is_relative_to(_MOUNT):
        raise GpfcError(
            f"output={output} would be lost with the pod. Give a folder of the volume, which is "
            f"at {_MOUNT}, such as output=results."
        )


def submit(manifest: str) -> str:
    return call(["kubectl", "create", "--request-timeout=8s", "--filename=-"], manifest).strip()
