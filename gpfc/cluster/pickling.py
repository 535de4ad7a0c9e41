"""Pickling a user's code for workers that cannot see its file."""

import io
import marshal
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

from gpfc.gp.user_code import is_user_file

_CACHED: Any = type(lru_cache(len))  # of a function under `functools.cache` or `lru_cache`


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, _CACHED) and _is_users(value.__wrapped__):
            # It would be pickled by its name, which only the user's file explains.
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _is_users(function: Any) -> bool:
    return isinstance(function, FunctionType) and is_user_file(function.__code__.co_filename)


def _cached(function: FunctionType, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def dumps(value: Any) -> bytes:
    """Pickle as cloudpickle does, but keep each function's file name for error messages."""
    _Pickler(stream := io.BytesIO()).dump(value)
    return stream.getvalue()
