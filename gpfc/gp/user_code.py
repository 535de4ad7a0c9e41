"""Calling and compiling a user's own functions, and explaining their failures.

Every message names the user's file and line, so that it needs no traceback. Numba is imported
only where it is used, so that a saved model loads without it.
"""

import inspect
import os
import re
import site
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from gpfc.errors import GpfcError

Function = Callable[..., Any]
# Compiling takes about a second, so the machine code of the latest functions is kept.
remembered = lru_cache(maxsize=64)


class UserCodeError(GpfcError):
    """A user's function failed. If it raised an exception, that is the `__cause__`."""


@lru_cache(maxsize=4096)
def is_user_file(file: str) -> bool:
    """Whether a file is outside the standard library, installed packages and gpfc."""
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return not (
        file.startswith(("<frozen", "<string"))
        or any(map(Path(file).is_relative_to, [*libraries, str(Path(__file__).parents[1])]))
        or any(map(_holds_installed_packages, Path(file).parents))
    )


def full_path(path: str | Path) -> Path:
    """Return a path from the root and without `..`. Unlike `resolve`, this follows no link."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def is_user_source(file: str) -> bool:
    return file.endswith(".py") and is_user_file(file)


@cache
def _holds_installed_packages(folder: Path) -> bool:
    """A cluster may keep installed packages in any folder on PYTHONPATH."""
    is_named_so = folder.name in ("site-packages", "dist-packages")
    is_on_path = str(folder) in sys.path and folder != Path.cwd()
    return is_named_so or (is_on_path and any(folder.glob("*.dist-info")))


def explain(error: BaseException) -> str:
    """Return, for example, `mine.py, line 12, in fit: KeyError: 'a'` for any exception.

    The place is the deepest one in a user's file. It is left out if there is none.
    """
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    places = [
        f"{frame.f_code.co_filename}, line {line}, in {frame.f_code.co_name}: "
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_user_file(frame.f_code.co_filename)
        and Path(frame.f_code.co_filename).suffix != ".pyx"
    ]
    return "".join(places[-1:]) + what_happened(error).removeprefix("raised ")


def is_compile_error(error: BaseException | None) -> bool:
    return type(error).__module__ == "numba.core.errors"


def is_number(numba_type: Any) -> bool:
    from numba import types

    return isinstance(numba_type, types.Float | types.Integer | types.Boolean)


def _unwrapped(function: Any) -> Any:
    """Return what the user wrote, from inside gpfc's wrappers, `partial` and `np.vectorize`."""
    for attribute in "function", "func", "pyfunc":
        if callable(inner := getattr(function, attribute, None)) and _is_wrapper(function):
            return _unwrapped(inner)
    return function


def _is_wrapper(function: Any) -> bool:
    return type(function).__module__.partition(".")[0] in ("gpfc", "functools", "numpy")


def is_foreign(function: Any) -> bool:
    """Whether a function or object comes from outside gpfc."""
    return not str(getattr(_unwrapped(function), "__module__", "")).startswith("gpfc.")


def describe(function: Any, error: BaseException | None = None) -> str:
    """Return, for example, `fisher (mine.py, line 12)`, for a function or a callable object.

    The line is the last one of the function's own file that `error` passed through. Without such
    a line, it is the one where the function is defined.
    """
    function = _unwrapped(function)
    name, source = getattr(function, "__name__", type(function).__name__), inspect.unwrap(function)
    method = source.__init__ if isinstance(source, type) else getattr(source, "__call__", None)  # type: ignore[misc]  # noqa: B004
    code = getattr(source, "__code__", getattr(method, "__code__", None))
    if code is None:
        return name
    frames = traceback.walk_tb(error.__traceback__ if error else None)
    lines = [line for frame, line in frames if frame.f_code.co_filename == code.co_filename]
    if is_compile_error(error):
        lines = re.findall(rf"{re.escape(code.co_filename)} \((\d+)\)", str(error))[:1]
    return f"{name} ({code.co_filename}, line {lines[-1] if lines else code.co_firstlineno})"


def what_happened(error: BaseException) -> str:
    """Return an exception in one line. Numba's run to many, of which the cause is picked."""
    if not is_compile_error(error):
        return f"raised {type(error).__name__}: {' '.join(str(error).split())}".rstrip(":. ")
    lines = [line.strip() for line in re.sub(r"\x1b\[\d*m", "", str(error)).splitlines()]
    lines = [line for line in lines if line and not line.startswith("Failed in")]
    cause = " ".join(lines[:2]) if lines[0].endswith(":") else lines[0]
    return f"does not compile with Numba: {cause[:300]}".rstrip(":. ")


def failure(role: str, function: Any, error: BaseException) -> UserCodeError:
    """Return the error to raise `from` an exception in a user's function.

    `role` says what the function is, such as "fitness".
    """
    remedy = " Change it, or remove `njit`." if is_compile_error(error) else ""
    return UserCodeError(f"The {role} {describe(function, error)} {what_happened(error)}.{remedy}")


@contextmanager
def blamed(role: str, function: Any) -> Iterator[None]:
    """Turn an exception within the block into a `failure`, unless the function is gpfc's own."""
    try:
        yield
    except GpfcError:
        raise
    except Exception as error:
        if not is_foreign(function):
            raise
        raise failure(role, function, error) from error


def is_compiled(function: Function) -> bool:
    """Whether a function is decorated with `numba.njit`."""
    from numba.extending import is_jitted

    return is_jitted(function) and not function.targetoptions.get("forceobj")  # type: ignore[attr-defined]


@remembered
def recompiled(function: Any) -> Any:
    """Return a copy of an njit function that behaves as NumPy does, unless it asks otherwise.

    Division by zero gives infinity or NaN, and an index out of bounds raises an exception instead
    of reading foreign memory. It runs on one thread, since shards already run side by side.
    """
    import numba

    asked = {name: value for name, value in function.targetoptions.items() if value is not None}
    options = {"error_model": "numpy", "boundscheck": True} | asked | {"parallel": False}
    return numba.jit(locals=function.locals, **options)(function.py_func)


def return_type(function: Any, argument_types: Sequence[Any]) -> Any:
    """Compile an njit function without running it, and return the Numba type of its result."""
    import numba

    compiled = recompiled(function)
    call = numba.typeof(compiled).get_call_type(compiled.typingctx, tuple(argument_types), {})
    return call.return_type


def call(function: Any, *arguments: Any) -> Any:
    """Call a user's function from Python, so that an exception has the user's line.

    Machine code leaves no traceback, so an njit function that fails is run again uncompiled.
    """
    if not is_compiled(function):
        return function(*arguments)
    try:
        return recompiled(function)(*arguments)
    except Exception as error:
        if not is_compile_error(error):
            function.py_func(*arguments)
        raise
