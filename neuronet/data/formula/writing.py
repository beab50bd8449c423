"""Write a formula's tree in a tidy form that reads back as the same tree."""

from neuronet.data.formula.tokens import LEVEL, RAISED
from neuronet.data.formula.tree import Node

_COMPARISON, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(6)
_LEVELS = {
    **dict.fromkeys("<>≤≥", _COMPARISON),
    **{"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "negate": _SIGN, "^": _POWER},
}


def write(tree: Node, least: int = _COMPARISON) -> str:
    """The tree as text, in brackets if it binds less tightly than `least`."""
    text = _without_brackets(tree)
    return text if _LEVELS.get(tree.name, _ATOM) >= least else f"({text})"


def _without_brackets(tree: Node) -> str:
    match tree.name, tree.operands:
        case "number", ():
            return repr(tree.number).removesuffix(".0").replace("e-0", "e-").replace("e+", "e")
        case name, ():
            return name
        case "negate", (operand,):
            return "−" + write(operand, _POWER)
        case "*", (left, right):
            return _product(left, right)
        case "/", (left, right):
            return f"{write(left, _PRODUCT)}/{write(right, _POWER)}"
        case "^", (base, exponent):
            return _power(base, exponent)
        case sign, (left, right) if sign in _LEVELS:
            return f"{write(left, _SUM)} {sign.replace('-', '−')} {write(right, _LEVELS[sign] + 1)}"
        case "abs", (inside,) if not any(node.name == "abs" for node in inside.walk()):
            return f"|{write(inside)}|"
        case "sqrt", (inside,):
            return f"√({write(inside)})"
        case "log", (inside, base) if base.name == "number" and write(base).isdigit():
            return f"log{write(base)}({write(inside)})"
    return f"{tree.name}({', '.join(map(write, tree.operands))})"


def _product(left: Node, right: Node) -> str:
    first = write(left, _SIGN if left.name == "/" else _PRODUCT)
    second = write(right, _POWER)
    is_coefficient = first.lstrip("−").removesuffix("π").replace(".", "").isdigit() or first == "π"
    needs_no_dot = (is_coefficient and second[0] in "xπ(") or (first[-1] in "x)" and second[0] == "(")
    return first + second if needs_no_dot and "^" not in first else f"{first}·{second}"


def _power(base: Node, exponent: Node) -> str:
    raised = write(exponent, _ATOM)
    if raised.isdigit():
        return write(base, _ATOM) + raised.translate(str.maketrans(LEVEL, RAISED))
    return f"{write(base, _ATOM)}^{raised}"
