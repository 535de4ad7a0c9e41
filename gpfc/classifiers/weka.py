"""Runs Weka's own decision trees, with their defaults, in a Java VM inside this process."""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from gpfc.classifiers.base import Predictions
from gpfc.compiled import Floats, Ints
from gpfc.errors import GpfcError

_DEBIAN_JAR = Path("/usr/share/java/weka.jar")
_JAVA_OPTIONS = (
    "-Xrs",  # leaves signals to Python
    "-XX:+UseSerialGC",  # a worker has one CPU
    "-XX:-UsePerfData",  # a worker that is killed would leave its file behind
)


def weka_tree(
    name: str, train: Floats, labels: Ints, n_classes: int, queries: Floats
) -> Predictions:
    tree = fitted(name, train, labels, n_classes)
    asked = as_instances(queries, np.zeros(len(queries), dtype=np.int64), n_classes)
    scores = np.array(
        [memoryview(tree.distributionForInstance(asked.instance(i))) for i in range(len(queries))]
    )
    return Predictions(scores.argmax(axis=1), scores, int(tree.getMeasure("measureTreeSize")))


def fitted(name: str, train: Floats, labels: Ints, n_classes: int) -> Any:
    """Train and return a Java object of the class `weka.classifiers.trees.<name>`."""
    tree = _java()(f"weka.classifiers.trees.{name}")()
    try:
        tree.buildClassifier(as_instances(train, labels, n_classes))
    except _java()("java.lang.Throwable") as error:
        raise GpfcError(f"Weka's {name} failed on {len(train)} training rows: {error}") from None
    return tree


def what_is_lacking(name: str) -> str | None:
    """Say what must be installed before the tree `name` can run, without starting Java."""
    lacking = []
    if find_spec("jpype") is None:
        lacking.append(
            "gpfc's weka extra (in a clone, pip install '.[weka]' or ./run --extra weka)"
        )
    elif not _has_java():
        lacking.append("Java (apt install default-jre, or set JAVA_HOME)")
    if not any(f"weka/classifiers/trees/{name}.class" in _contents(jar) for jar in _jars()):
        lacking.append("Weka 3.6 (apt install weka, or set GPFC_WEKA_JAR to its weka.jar)")
    return " and ".join(lacking) or None


def _has_java() -> bool:
    import jpype

    try:
        return bool(jpype.getDefaultJVMPath())
    except (jpype.JVMNotFoundException, jpype.JVMNotSupportedException):
        return False


def _jars() -> list[Path]:
    if named := os.environ.get("GPFC_WEKA_JAR"):
        return [Path(jar).expanduser() for jar in named.split(os.pathsep)]
    return [_DEBIAN_JAR] if _DEBIAN_JAR.exists() else []


def _contents(jar: Path) -> list[str]:
    try:
        with ZipFile(jar) as archive:
            return archive.namelist()
    except (OSError, BadZipFile) as error:
        raise GpfcError(
            f"The Weka jar {jar} cannot be read ({error}). Set GPFC_WEKA_JAR to a weka.jar."
        ) from None


@cache
def _java() -> Any:
    """Start Java once, and return a function that looks up a Java class by name."""
    import jpype

    jpype.startJVM(*_JAVA_OPTIONS, classpath=list(map(str, _jars())), interrupt=False)
    return jpype.JClass


def as_instances(table: Floats, labels: Ints, n_classes: int) -> Any:
    """Convert a table for Weka. As ARFF text, it reaches Java in one call with exact numbers."""
    header = [
        "@relation features",
        *(f"@attribute x{column} numeric" for column in range(table.shape[1])),
        f"@attribute class {{{','.join(map(str, range(n_classes)))}}}",
        "@data",
    ]
    rows = (
        f"{','.join(map(repr, row))},{label}".replace("nan", "?")
        for row, label in zip(table.tolist(), labels.tolist(), strict=True)
    )
    java = _java()
    instances = java("weka.core.Instances")(
        java("java.io.StringReader")("\n".join([*header, *rows]))
    )
    instances.setClassIndex(table.shape[1])
    return instances
