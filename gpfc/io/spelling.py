"""Naming an option of reading in a message, as the person who reads the message would set it.

A message calls `option`. It gives the gpfc command's flag, unless the code that began the reading
has chosen another spelling with `options_spelled`. No finished message is ever rewritten.
"""

import json
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Value = str | int | list[str] | None  # None names the option alone
Spelling = Callable[[str, Value], str]


def as_flag(name: str, value: Value = None) -> str:
    """Spell an option for the gpfc command.

    >>> as_flag("missing_values", ["n.d.", "no sample"]), as_flag("missing_values", ["-x"])
    ("--missing-values n.d. 'no sample'", '--missing-values=-x')
    """
    flag = "--" + name.replace("_", "-")
    words = [] if value is None else value if isinstance(value, list) else [str(value)]
    if any(word.startswith("-") for word in words):  # alone, it would be taken for a flag
        return " ".join(f"{flag}={shlex.quote(word)}" for word in words)
    return shlex.join([flag, *words])


def as_argument(name: str, value: Value) -> str:
    """Spell an option for `read_table`."""
    return f"`{name}`" if value is None else f"`{name}`={value!r}"


def as_key_of(section: str) -> Spelling:
    """Return the spelling for a sweep's command line, in a section such as `dataset`."""

    def as_key(name: str, value: Value) -> str:
        key = f"{section}.{name}"
        return key if value is None else shlex.quote(f"{key}={_for_hydra(value)}")

    return as_key


def _for_hydra(value: str | int | list[str]) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_for_hydra, value))}]"
    is_plain = isinstance(value, int) or re.fullmatch(
        r"(?ai)(?!(true|false|null)$)[a-z][\w-]*", value
    )
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)


_SPELLING: ContextVar[Spelling] = ContextVar("spelling", default=as_flag)


def option(name: str, value: Value = None) -> str:
    """Return an option's name for a message, with the value to set it to if one is given."""
    return _SPELLING.get()(name, value)


@contextmanager
def options_spelled(spelling: Spelling) -> Iterator[None]:
    """Use `spelling` in the errors and notes that are made within the block."""
    token = _SPELLING.set(spelling)
    try:
        yield
    finally:
        _SPELLING.reset(token)
