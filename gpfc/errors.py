"""The error that gpfc raises for a mistake that the user can mend."""

import sys
from collections.abc import Callable, Iterable
from difflib import get_close_matches


class GpfcError(ValueError):
    """Bad input. The message names the cause and the remedy, and needs no traceback."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> GpfcError:
    """The error for a name that is not among the choices."""
    names = list(choices)
    close = get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return GpfcError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names)}.")


def exit_code(command: Callable[[], int | None], if_interrupted: str) -> int:
    """Run a command. A mistake or Ctrl-C ends it with one line, and no traceback."""
    try:
        return command() or 0
    except (GpfcError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(if_interrupted, file=sys.stderr)
        return 130
