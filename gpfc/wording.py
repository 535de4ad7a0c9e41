"""Lists and counts as they stand in a message."""

from collections.abc import Iterable


def listed(items: Iterable[object], most: int = 8, quoted: bool = True) -> str:
    """Return the first few items and the last one.

    >>> listed("abcde", 3), listed([1, 2], quoted=False)
    ("'a', 'b', ..., 'e'", '1, 2')
    """
    few = [*items]
    if len(few) > most:
        few[most - 1 : -1] = [...]
    plain = (item.item() if hasattr(item, "item") else item for item in few)  # NumPy's scalars
    return ", ".join(
        "..." if item is ... else repr(item)[:60] if quoted else str(item) for item in plain
    )


def counted(number: int, noun: str) -> str:
    """Return a number with its noun.

    >>> counted(1, "run"), counted(1200, "run")
    ('1 run', '1,200 runs')
    """
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
