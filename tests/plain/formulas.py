"""Evaluating a printed formula, with Python's own parser and none of gpfc's code."""

import re

import numpy as np

FUNCTIONS = {
    "max": lambda a, b: np.where(b > a, b, a),
    "if_": lambda a, b, c: np.where(a > 0, b, c),
    "div": lambda a, b: np.where(b == 0, 0.0, np.divide(a, b)),
    "sqrt": lambda a: np.sqrt(np.abs(a)),
}


def evaluate(formula, table):
    def python(match):
        quoted, bare = match.groups()
        if bare in ("max", "div", "sqrt", "if"):
            return "if_" if bare == "if" else bare
        return f"table[{bare or quoted.replace('``', '`')!r}].to_numpy()"

    code = re.sub(r"`((?:[^`]|``)*)`|\b([^\W\d]\w*)", python, formula)
    with np.errstate(all="ignore"):
        return np.broadcast_to(eval(code, {**FUNCTIONS, "table": table}), len(table))


def ternary(table, training):
    z = (table - training.mean()) / training.std(ddof=1)
    return (z > 0.5).astype(float) - (z < -0.5).astype(float)
