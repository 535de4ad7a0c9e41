"""Listening to Python's audit events for a while. An audit hook itself cannot be removed."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

Listener = Callable[[str, tuple[Any, ...]], None]
_listeners: list[Listener] = []


@contextmanager
def auditing(listener: Listener) -> Iterator[None]:
    """Call `listener(event, arguments)` for each event. Its exceptions abort the operation."""
    _install_hook()
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        for listener in _listeners:
            listener(event, arguments)

    sys.addaudithook(hook)
