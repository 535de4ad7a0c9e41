"""Lets a user's function import their other files on a worker, as they were when hashed."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from gpfc.cluster.auditing import auditing
from gpfc.errors import GpfcError
from gpfc.gp.user_code import is_user_source


class SentModule(NamedTuple):
    name: str
    file: str  # on the launcher's machine
    source: bytes


class _Importer(MetaPathFinder, Loader):
    def __init__(self, modules: Sequence[SentModule]) -> None:
        self.sent = {module.name: module for module in modules}
        self.imported: dict[str, ModuleType] = {}

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        if name not in self.sent:
            return None
        file = Path(self.sent[name].file)
        spec = ModuleSpec(name, self, origin=str(file))
        spec.has_location = True
        spec.submodule_search_locations = [str(file.parent)] if file.stem == "__init__" else None
        return spec

    def exec_module(self, module: ModuleType) -> None:
        _, file, source = self.sent[module.__name__]
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))


def _refuse_other_code(event: str, arguments: tuple[Any, ...]) -> None:
    """Only what Python or the user loads counts. Numba runs code of its own under a file's name."""
    if event != "exec" or not is_user_source(file := getattr(arguments[0], "co_filename", "")):
        return
    loader = sys._getframe(2)
    package = str(loader.f_globals.get("__name__")).partition(".")[0]
    if package in ("importlib", "runpy") or is_user_source(loader.f_code.co_filename):
        raise GpfcError(
            f"{file} is loaded only during a run, so the run's key would miss an edit to it. "
            "Load it at the top of your file."
        )


_importer = lru_cache(maxsize=16)(_Importer)  # so that Numba compiles a module's functions once


def in_use() -> tuple[SentModule, ...]:
    """Return the modules of the `importing` block that this process is in."""
    importers = (own for own in sys.meta_path if isinstance(own, _Importer))
    return next((tuple(own.sent.values()) for own in importers), ())


@contextmanager
def importing(modules: tuple[SentModule, ...]) -> Iterator[None]:
    """Within the block, these modules can be imported, and no other file of the user's can run."""
    if not modules:
        yield
        return
    importer = _importer(modules)
    hidden = _taken_out(importer)
    sys.modules.update(importer.imported)
    sys.meta_path.insert(0, importer)
    try:
        with auditing(_refuse_other_code):
            yield
    finally:
        sys.meta_path.remove(importer)
        importer.imported = _taken_out(importer)
        sys.modules.update(hidden)


def _taken_out(importer: _Importer) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in importer.sent if name in sys.modules}
