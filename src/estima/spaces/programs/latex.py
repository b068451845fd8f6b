"""Programs as LaTeX."""

import re

from estima.spaces.programs import functions as op
from estima.spaces.programs.functions import Function
from estima.spaces.programs.notation import ATOM, POWER, PRODUCT, SIGNED, SUM, WITH_PI, Text

_GREEK = re.compile(
    "alpha|beta|[gG]amma|[dD]elta|epsilon|zeta|eta|[tT]heta|kappa|[lL]ambda|mu|nu|[xX]i|rho"
    "|[sS]igma|tau|[pP]hi|chi|[pP]si|[oO]mega"
)
_ESCAPED = str.maketrans(
    {letter: "\\" + letter for letter in "#$%&_{} "}
    | {"\\": r"\backslash{}", "^": r"\wedge{}", "~": r"\sim{}"}
)
_COMMANDS = {
    op.SIN: "sin",
    op.COS: "cos",
    op.EXP: "exp",
    op.LOG: "ln",
    op.TANH: "tanh",
    op.MIN: "min",
    op.MAX: "max",
}


def _name(name: str) -> str:
    """A user's name stays text, whatever it holds."""
    if _GREEK.fullmatch(name):
        return "\\" + name
    return name if re.fullmatch("[A-Za-z]", name) else rf"\mathrm{{{name.translate(_ESCAPED)}}}"


def leaf(node: str | float) -> Text:
    if isinstance(node, str):
        indexed = re.fullmatch(rf"([A-Za-z]|{_GREEK.pattern})_?([0-9]+)", node)
        return f"{_name(indexed[1])}_{{{indexed[2]}}}" if indexed else _name(node), ATOM
    if abs(node) in WITH_PI:
        times, power, root = WITH_PI[abs(node)]
        text = f"{times} " * (times > 1) + r"\pi" + "^{2}" * (power > 1)
        text, binding = (rf"\sqrt{{{text}}}", ATOM) if root > 1 else (text, PRODUCT)
    else:
        digits, _, scale = repr(abs(node)).removesuffix(".0").partition("e")
        text, binding = (
            (rf"{digits} \cdot 10^{{{int(scale)}}}", PRODUCT) if scale else (digits, ATOM)
        )
    return ("-" + text, min(binding, SIGNED)) if node < 0 else (text, binding)


def call(function: Function, arguments: list[Text]) -> Text:
    def bound(index: int, least: int) -> str:
        text, binding = arguments[index]
        signed = index and text.startswith("-")
        return text if binding >= least and not signed else rf"\left({text}\right)"

    operation, first, last = function.operation, arguments[:1], arguments[-1:]
    a, b = ("".join(text for text, _ in each) for each in (first, last))
    if operation in (op.ADD, op.SUBTRACT):
        return f"{a} {function.name} {bound(1, PRODUCT)}", SUM
    if operation == op.MULTIPLY:
        left, right = bound(0, PRODUCT), bound(1, PRODUCT)
        # Side by side, 2 and 3 would read as 23, and 2 and 1/3 as a mixed number.
        dotted = right[0].isdigit() or (left[-1].isdigit() and right.startswith(r"\frac"))
        return left + (r" \cdot " if dotted else r" \, ") + right, PRODUCT
    if operation == op.DIVIDE:
        sign = "-" * (a.startswith("-") and arguments[0][1] > SUM)
        return rf"{sign}\frac{{{a.removeprefix(sign)}}}{{{b}}}", PRODUCT
    if operation == op.NEGATE:
        return "-" + bound(0, POWER), SIGNED
    if operation in (op.SQUARE, op.POWER):
        return f"{bound(0, ATOM)}^{{{b if operation == op.POWER else 2}}}", POWER
    if operation in (op.SQRT, op.ABS):
        return rf"\sqrt{{{a}}}" if operation == op.SQRT else rf"\left|{a}\right|", ATOM
    name = "\\" + _COMMANDS[operation] if operation in _COMMANDS else _name(function.name)
    return rf"{name}\left({', '.join(text for text, _ in arguments)}\right)", ATOM
