"""Build a formula's tree by recursive descent: one method for each level of precedence."""

from neuronet.data.formula.tokens import Token, mistake, tokenize
from neuronet.data.formula.tree import CONSTANTS, FUNCTIONS, FUNCTIONS_OF_TWO, Node
from neuronet.errors import DataError, LimitError

MAX_NESTING = 50
MAX_CHAIN = 200

_CLOSERS = {"(": ")", "[": "]", "{": "}", "|": "|"}
_CALLS = {*FUNCTIONS, *FUNCTIONS_OF_TWO, "pow", "base"}
_LEAVES = {"x", "number", *CONSTANTS}
_MINUS_ONE = Node("negate", (Node("number", number=1.0),))


class Parser:
    def __init__(self, text: str, start: int, end: int, variable: str = "x") -> None:
        self.text = text
        self.tokens = tokenize(text, start, end, variable)
        self.position = 0
        self.nesting = 0
        self.closers = ["end"]

    def parse(self) -> Node:
        tree = self.comparison()
        self.refuse_comma()
        if self.next.kind != "end":
            raise self.error(f"{self.next.kind!r} is out of place. Remove it, or add what it belongs to.")
        return tree

    def comparison(self) -> Node:
        tree = self.sum()
        if self.next.kind in ("<", ">", "≤", "≥"):
            return self.node(self.take().kind, tree, self.sum())
        return tree

    def sum(self) -> Node:
        tree = self.product()
        while self.next.kind in ("+", "-"):
            tree = self.node(self.take().kind, tree, self.product())
        return tree

    def product(self) -> Node:
        tree = self.signed()
        while self.next.kind in ("*", "/", "%") or self.factor_follows():
            sign = "*" if self.factor_follows() else self.take().kind
            tree = self.node("mod" if sign == "%" else sign, tree, self.signed())
        return tree

    def signed(self) -> Node:
        """Every kind of nesting passes through here, so this is where it is counted."""
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise LimitError(f"The formula is nested more than {MAX_NESTING} levels deep. Simplify it.")
        if self.skip("-"):
            tree = self.node("negate", self.signed())
        else:
            tree = self.signed() if self.skip("+") else self.power()
        self.nesting -= 1
        return tree

    def power(self) -> Node:
        base = self.atom()
        if not self.skip("^"):
            return base
        tree = self.node("^", base, self.signed())
        if not tree.uses_x and self.previous.kind in _LEAVES and self.next.kind == "x":
            raise self.error("x could be inside the exponent or after it. Write e^(2x) or e^2*x.")
        return tree

    def atom(self) -> Node:
        if self.next.kind in _LEAVES:
            token = self.take()
            return Node(token.kind, number=token.number)
        if self.next.kind in _CALLS:
            return self.call()
        if self.next.kind not in _CLOSERS:
            found = "the end" if self.next.kind == "end" else repr(self.next.kind)
            raise self.error(f"expected a number, x or a bracket, but found {found}.")
        is_absolute = self.next.kind == "|"
        (inside,) = self.bracket(several=False)
        return self.node("abs", inside) if is_absolute else inside

    def bracket(self, *, several: bool) -> list[Node]:
        opener = self.take()
        self.closers.append(_CLOSERS[opener.kind])
        inside = [self.comparison()]
        while several and self.skip(","):
            inside.append(self.comparison())
        self.refuse_comma()
        if not self.skip(self.closers.pop()):
            raise mistake(self.text, opener.at, f"this is never closed. Add {_CLOSERS[opener.kind]!r}.")
        return inside

    def call(self) -> Node:
        """sin(x), sin 2x, sin²x and sin⁻¹x."""
        function = self.take()
        exponent = self.function_exponent() if self.skip("^") else None
        if self.next.kind in ("(", "[", "{"):
            arguments = self.bracket(several=function.kind in (*FUNCTIONS_OF_TWO, "pow"))
        else:
            arguments = [self.bare_argument(function)]
        if exponent == _MINUS_ONE and f"arc{function.kind}" in FUNCTIONS:
            return self.node(f"arc{function.kind}", *arguments)
        tree = self.apply(function, arguments)
        return self.node("^", tree, exponent) if exponent else tree

    def function_exponent(self) -> Node:
        is_negative = self.skip("-")
        if self.next.kind in _CALLS:
            raise self.error("expected a power, as in sin^2(x).")
        return self.node("negate", self.atom()) if is_negative else self.atom()

    def bare_argument(self, function: Token) -> Node:
        """Without brackets, sin 2πx takes all of 2πx, and √2x only the 2."""
        tree = self.signed()
        while self.next.kind in _LEAVES and self.text[function.at] not in "√∛" and self.factor_follows():
            tree = self.node("*", tree, self.signed())
        if not tree.uses_x and self.next.kind == "(" and self.text[function.at] not in "√∛":
            raise self.error("the function's argument is unclear. Write sin(2x), sin(2)*x or sin^2(x).")
        return tree

    def apply(self, function: Token, arguments: list[Node]) -> Node:
        name = function.kind
        if name == "base":
            return self.node("log", arguments[0], Node("number", number=function.number))
        if name in FUNCTIONS or (name == "log" and len(arguments) == 1):
            return self.node("ln" if name == "log" else name, *arguments)
        while name in ("min", "max") and len(arguments) > 2:
            arguments = [self.node(name, *arguments[:2]), *arguments[2:]]
        if len(arguments) != 2:
            problem = f"{name} takes 2 values, but has {len(arguments)}. Write {name}(x, 2)."
            raise mistake(self.text, function.at, problem)
        return self.node("^" if name == "pow" else name, *arguments)

    def factor_follows(self) -> bool:
        """Whether the next token multiplies what came before it, as in 2x or x(x + 1)."""
        kind = self.next.kind
        if kind == "number" and self.previous.kind in _LEAVES:
            raise self.error("a sign is missing before this number. Write x^2 or x*2.")
        if kind == "|":
            return self.closers[-1] != "|"
        return kind in _LEAVES or kind in _CALLS or kind in _CLOSERS

    def refuse_comma(self) -> None:
        if self.next.kind == ",":
            raise self.error("a comma is out of place. Write decimals with a point, as in 0.5x.")

    def node(self, name: str, *operands: Node) -> Node:
        tree = Node(name, operands)
        if tree.depth > MAX_CHAIN:
            raise LimitError(f"The formula chains more than {MAX_CHAIN} operations. Simplify it.")
        return tree

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    @property
    def previous(self) -> Token:
        return self.tokens[self.position - 1]

    def take(self) -> Token:
        self.position += 1
        return self.previous

    def skip(self, kind: str) -> bool:
        """Move past the next token if it is of this kind."""
        return self.next.kind == kind and bool(self.take())

    def error(self, problem: str) -> DataError:
        return mistake(self.text, self.next.at, problem)
