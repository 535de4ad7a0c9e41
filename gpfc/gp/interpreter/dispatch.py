"""Building, from the table of primitives, the helper that applies whichever one a node holds.

Each interpreter has two kernels. The first knows only the `ARITHMETIC` primitives, because the
others double the time to compile and few searches use them. The second is compiled only once the
first has met a function that it does not know.
"""

from collections.abc import Callable, Iterable
from typing import NoReturn

from gpfc.compiled import Floats, helper
from gpfc.gp.trees import nodes

# (node, memory, a, b, c, out, width). The operands start at the positions a, b and c of the memory,
# and the result at `out`. Each has `width` items.
Apply = Callable[[int, Floats, int, int, int, int, int], None]

ARITHMETIC = [node for node in nodes.PRIMITIVES if nodes.opcode(node) < nodes.opcode(nodes.LOG)]
OTHERS = [node for node in nodes.PRIMITIVES if node not in ARITHMETIC]


class UnknownFunctionError(ValueError):
    """A kernel has met a function that it was compiled without."""


@helper
def unknown(node: int, memory: Floats, a: int, b: int, c: int, out: int, width: int) -> NoReturn:
    raise UnknownFunctionError("A tree has a function that the interpreter does not know.")


def dispatch(
    functions: Iterable[int], branch: Callable[[int, Apply], Apply], otherwise: Apply
) -> Apply:
    """Chain a branch for each function. `branch(node, rest)` leaves any other node to `rest`.

    The branches compare opcodes. Those are consecutive, so LLVM makes a single jump of the chain.
    """
    for node in functions:
        otherwise = branch(node, otherwise)
    return otherwise
