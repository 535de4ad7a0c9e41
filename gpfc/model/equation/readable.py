"""An equation for people to read, as plain text or LaTeX. Numbers have six significant digits."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gpfc.errors import printable
from gpfc.gp.trees import nodes
from gpfc.gp.trees.exports.latex import escaped
from gpfc.gp.trees.printing import Notation, formula
from gpfc.model.equation.parts import Equation, Input
from gpfc.model.unlike_samples import most_missing
from gpfc.preprocessing import NORMALIZATIONS

_TERMS_PER_LINE = 4


class _Style(NamedTuple):
    words: Callable[[str], str]  # within a line of mathematics
    mathematics: Callable[[str], str]  # from an expression that holds no user's text
    line: Callable[[str], str]
    sentence: Callable[[str], str]
    line_break: str  # within a long sum


def _latex_mathematics(expression: str) -> str:
    expression = re.sub(r"(?<=\d)e\+?(-?)0*(\d+)", r" * 10^{\1\2}", expression)
    return re.sub(r"[a-z]{2,}", r"\\textrm{\g<0>}", expression).replace("*", r"\cdot")


_TEXT = _Style(str, str, "  {}".format, "\n{}".format, "\n      ")
_LATEX = _Style(
    lambda words: rf"\textrm{{{escaped(words)}}}",
    _latex_mathematics,
    r"\par\noindent\hangindent=2em ${}$".format,
    lambda sentence: rf"\par\medskip\noindent {escaped(sentence)}",
    " ",
)


def text(equation: Equation) -> str:
    return printable("\n".join(_lines(equation, _TEXT)).strip() + "\n")


def latex(equation: Equation) -> str:
    """Return paragraphs for `\\input`. They need no package."""
    return printable("\n".join([r"{\raggedright", *_lines(equation, _LATEX), r"\par}", ""]))


def _number(value: float) -> str:
    return f"{value + 0.0:.6g}"


def _lines(equation: Equation, style: _Style) -> Iterator[str]:
    model, words = equation.model, style.words
    yield from _scores(equation, style)

    yield style.sentence("The formulas are")
    notation = Notation(lambda name: f"z[{words(name)}]", words, style.mathematics("*"))
    names = {node: model.label(each.name) for node, each in equation.inputs.items()}
    for k, tree in enumerate(equation.trees):
        written = formula(tree, names, model.features.custom, notation)
        yield style.line(f"{words(f'cf{k}')} = {written}")
    used = {node for tree in equation.trees for node in tree.tolist()}
    if notes := [row.note for node, row in nodes.PRIMITIVES.items() if node in used and row.note]:
        yield style.sentence(" ".join(notes))

    yield style.sentence("Each z is computed from its column's raw value x:")
    for node, each in equation.inputs.items():
        yield style.line(
            f"{notation.name(names[node])} = {_scaling(each, style)}{_limits(each, style)}"
        )
    if normalization := model.normalization:
        yield style.sentence(
            f"Here x' is {NORMALIZATIONS[normalization.method].description}, computed over all "
            f"{len(normalization.columns):,} measured columns of the sample."
        )
    if model.features.intervals is None:
        yield style.sentence("No value may be missing.")
    elif any(_number(low) != _number(high) for low, high in model.features.intervals):
        yield style.sentence(
            "Where a missing value stands for a range, a formula is evaluated in interval "
            "arithmetic, and its value is the middle of the result."
        )
    yield style.sentence(
        "The model gives no class to a sample that has a value outside its accepted range or an "
        f"unseen category, or that lacks over {most_missing(model.ranges):.0%} of the values. gpfc "
        "and its scripts and workbook also refuse one whose values together show another scale."
    )


def _limits(each: Input, style: _Style) -> str:
    if each.limits is None:
        return ""
    ends = style.words(" to ").join(style.mathematics(_number(end)) for end in each.limits)
    return (
        style.words("; accepted ")
        + ("x'" if each.is_normalized else "x")
        + style.words(": ")
        + ends
    )


def _scores(equation: Equation, style: _Style) -> Iterator[str]:
    words, model, classes = style.words, equation.model, equation.classes
    weights = equation.weights
    intercepts = equation.intercepts - weights @ equation.centres
    if len(classes) == 2:
        sign = 1 if model.positive else -1
        rows = [("score", sign * (intercepts[1] - intercepts[0]), sign * (weights[1] - weights[0]))]
        yield style.sentence(f"The probability of the class {classes[model.positive]} is")
        yield style.line(style.mathematics("P = 1 / (1 + exp(-score))"))
    else:
        rows = [(f"score({c})", intercepts[k], weights[k]) for k, c in enumerate(classes)]
        yield style.sentence(
            "A class's probability is exp(its score), divided by the sum of that over all classes."
        )
    for name, intercept, own in rows:
        terms = [style.mathematics(_number(intercept))] + [
            style.mathematics(f"{'-' if weight < 0 else '+'} {_number(abs(weight))} * ")
            + words(f"cf{k}")
            for k, weight in enumerate(own)
            if weight
        ]
        parts = (terms[k : k + _TERMS_PER_LINE] for k in range(0, len(terms), _TERMS_PER_LINE))
        yield style.line(f"{words(name)} = {style.line_break.join(map(' '.join, parts))}")
    if model.threshold is not None:
        yield style.sentence(f"That class is predicted where P is at least {model.threshold:.6g}.")


def _scaling(each: Input, style: _Style) -> str:
    words, mathematics = style.words, style.mathematics
    value = "x'" if each.is_normalized else "x"
    if each.category is not None:
        has_it, lacks_it = (mathematics(_number(each.scaled(x))) for x in (1, 0))
        scaled = has_it + words(f" if {each.column} is {each.category}, and otherwise ") + lacks_it
    elif expression := each.scaling_expression(value, _number):
        scaled = mathematics(expression.replace("- -", "+ "))
    else:
        listed = ", ".join(mathematics(_number(known)) for known in each.training_values())
        scaled = words(f"the share below {value}, less the share above it, of ") + listed
    if each.interval is None:
        return scaled
    ends = dict.fromkeys(mathematics(_number(end)) for end in each.interval)
    return scaled + words("; if missing, ") + words(" to ").join(ends)
