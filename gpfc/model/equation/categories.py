"""What an export needs to recognise a category as `key_of` does, with no Unicode library."""

from collections.abc import Sequence
from math import isfinite
from typing import NamedTuple
from unicodedata import normalize

from gpfc.io.categories import key_of

# What a sample's category is, where it is not a position in its column's list, counted from 1.
MISSING, UNSEEN = 0, -1
# The common letters whose `casefold` is not their lower case, which is all that R and Excel have.
FOLDED_LETTERS = {letter: letter.casefold() for letter in "\xdf\xb5\u03c2"}
_LOGICALS = {"t": True, "true": True, "f": False, "false": False}


class Category(NamedTuple):
    name: str
    key: str  # a text matches if it is this or the next, once tidied and put in lower case
    decomposed_key: str  # with each accent as a character of its own
    keeps_case: bool  # as a genotype does
    # What R, pandas or a spreadsheet may have turned it into, as with 01 and T.
    number: float | None
    logical: bool | None


def described(names: Sequence[str]) -> list[Category]:
    """Describe a column's categories.

    >>> described(["01"])
    [Category(name='01', key='01', decomposed_key='01', keeps_case=False, number=1.0, logical=None)]
    """
    return [
        Category(
            name,
            key := key_of(name),
            normalize("NFD", key),
            key_of(name.upper()) != key_of(name.lower()),
            _number(key),
            _LOGICALS.get(key),
        )
        for name in names
    ]


def _number(text: str) -> float | None:
    try:
        return float(text) if isfinite(float(text)) and "_" not in text else None
    except ValueError:
        return None
